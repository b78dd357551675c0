/* From libxml2's tree to JSON. The library bounds the depth. */
#include "grader/base/xml.h"

#include <libxml/parser.h>

#include "grader/base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlParserCtxt, xmlFreeParserCtxt)

static json_t *content_of(const xmlNode *node)
{
    xmlChar *content = xmlNodeGetContent(node);
    json_t *text = json_text(content ? g_strstrip((char *)content) : "", -1);
    xmlFree(content);
    return text;
}

static json_t *element_json(xmlNode *node);

static void add_child(json_t *object, xmlNode *child)
{
    const char *name = (const char *)child->name;
    g_autoptr(json_t) text = child->properties || xmlFirstElementChild(child) ? NULL : content_of(child);
    json_t *earlier = json_object_get(object, name);
    if (!earlier && json_string_length(text) > 0) {
        json_object_set(object, name, text);
        return;
    }
    /* A text that is given twice becomes a list, which whoever wants one text will refuse. */
    if (!json_is_array(earlier))
        json_object_set_new(object, name, json_array());
    json_array_append_new(json_object_get(object, name), element_json(child));
}

static json_t *element_json(xmlNode *node)
{
    json_t *object = json_object();
    for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
        json_object_set_new(object, (const char *)attribute->name, content_of((const xmlNode *)attribute));
    for (xmlNode *child = xmlFirstElementChild(node); child; child = xmlNextElementSibling(child))
        add_child(object, child);
    return object;
}

json_t *xml_parse(GBytes *text, const char *what, GError **error)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(text, &size);
    while (size > 0 && g_ascii_isspace(*data)) { /* XML allows nothing before its declaration */
        data++;
        size--;
    }
    g_autoptr(xmlParserCtxt) parser = xmlNewParserCtxt();
    g_autoptr(xmlDoc) document =
        xmlCtxtReadMemory(parser, size ? data : "", (int)MIN(size, G_MAXINT), NULL, "UTF-8",
                          XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_IGNORE_ENC);
    if (!document || !xmlDocGetRootElement(document)) {
        const xmlError *cause = xmlCtxtGetLastError(parser);
        fail(error, ERROR_INVALID, "%s is not valid XML at line %d. Mend that line.", what, cause ? cause->line : 1);
        return NULL;
    }
    if (document->intSubset) { /* only a DOCTYPE can declare entities, so none is ever expanded */
        fail(error, ERROR_INVALID, "%s has a DOCTYPE. Remove it.", what);
        return NULL;
    }
    return element_json(xmlDocGetRootElement(document));
}

json_t *xml_child(const json_t *element, const char *name)
{
    return json_array_get(json_object_get(element, name), 0);
}
