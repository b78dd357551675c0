/* Reading JUnit's XML: each <testcase>, in any nesting of <testsuite>. */
#include <libxml/parser.h>

#include "runner/suites/report.h"

static bool is_named(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && g_str_equal((const char *)node->name, name);
}

/* Frees libxml2's string. An empty one gives NULL. */
static char *take_text(xmlChar *text)
{
    char *copy = text && *text ? g_strdup((char *)text) : NULL;
    xmlFree(text);
    return copy;
}

static char *attribute(const xmlNode *node, const char *name)
{
    return take_text(xmlGetProp(node, (const xmlChar *)name));
}

/* The child that says why a test did not pass, or NULL. */
static const xmlNode *find_cause(const xmlNode *test)
{
    for (const xmlNode *child = test->children; child; child = child->next)
        if (is_named(child, "failure") || is_named(child, "error") || is_named(child, "skipped"))
            return child;
    return NULL;
}

static void read_test(TestReport *report, const xmlNode *test)
{
    g_autofree char *class = attribute(test, "classname");
    g_autofree char *own = attribute(test, "name");
    g_autofree char *name = g_strconcat(class ?: "", class ? "." : "", own ?: "test", NULL);
    /* GoogleTest and CTest may say it only in an attribute. */
    g_autofree char *status = attribute(test, "status");
    bool was_not_run = status && g_strv_contains((const char *const[]){"notrun", "disabled", "skipped", NULL}, status);
    bool has_failed = status && g_str_has_prefix(status, "fail");

    const xmlNode *cause = find_cause(test);
    Verdict verdict = cause || was_not_run || has_failed ? VERDICT_WA : VERDICT_AC;
    if (cause && is_named(cause, "error"))
        verdict = VERDICT_RTE;
    TestResult *result = test_report_add(report, name, verdict);
    result->skipped = was_not_run || (cause && is_named(cause, "skipped"));
    if (cause) {
        result->message = attribute(cause, "message");
        result->trace = take_text(xmlNodeGetContent(cause));
    }
}

/* libxml2 bounds the depth. */
static void read_nodes(TestReport *report, const xmlNode *first)
{
    for (const xmlNode *node = first; node; node = node->next) {
        if (is_named(node, "testcase"))
            read_test(report, node);
        else if (node->type == XML_ELEMENT_NODE)
            read_nodes(report, node->children);
    }
}

static void *start_library(void *unused)
{
    xmlInitParser();
    return NULL;
}

TestReport *junit_xml_read(GBytes *text)
{
    static GOnce started = G_ONCE_INIT;
    g_once(&started, start_library, NULL);
    TestReport *report = test_report_new();
    size_t size = 0;
    const char *data = g_bytes_get_data(text, &size);
    xmlDoc *document =
        xmlReadMemory(data, (int)size, NULL, NULL, XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    if (!document)
        test_report_fault(report, "The report is cut short, or is not XML.");
    else if (document->intSubset) /* only a DOCTYPE can declare entities, so none is ever expanded */
        test_report_fault(report, "The report has a DOCTYPE, which JUnit's XML never has.");
    else
        read_nodes(report, xmlDocGetRootElement(document));
    if (report->tests->len == 0)
        test_report_fault(report, "The report has no <testcase>.");
    xmlFreeDoc(document);
    return report;
}
