/* Listening sockets. */
#include "grader/http/listener.h"

#include <netdb.h>
#include <netinet/tcp.h>

#include "grader/base/file.h"

/* What the kernel takes for a client that has stopped reading. It would otherwise take megabytes for each. */
#define MAX_UNSENT (128 * 1024)

typedef struct addrinfo Addresses;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Addresses, freeaddrinfo)

static bool set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

bool socket_keep_alive(int fd, gint64 timeout)
{
    int seconds = CLAMP(timeout / G_USEC_PER_SEC, 1, 32767);
    return set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1) &&
           set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, MAX(seconds / 2, 1)) &&
           set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, MAX(seconds / 6, 1)) &&
           set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, seconds * 1000);
}

static Addresses *resolve(const char *address, GError **error)
{
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    bool bracketed = colon && address[0] == '[' && colon[-1] == ']';
    g_autofree char *host =
        colon ? g_strndup(address + bracketed, colon - address - 2 * bracketed) : g_strdup("127.0.0.1");
    if (!*host || (!bracketed && strchr(host, ':')) || !g_ascii_string_to_unsigned(port, 10, 0, 65535, NULL, NULL)) {
        fail(error, ERROR_USAGE, "Cannot listen on \"%s\". Write HOST:PORT, such as 0.0.0.0:21680 or [::1]:21680.",
             address);
        return NULL;
    }
    Addresses *found = NULL;
    int status = getaddrinfo(host, port, &(Addresses){.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, &found);
    if (status != 0)
        fail(error, ERROR_USAGE, "Cannot listen on %s: %s. Name an address of this machine.", address,
             gai_strerror(status));
    return found;
}

/* Of a name such as localhost, the IPv4 address is the one that every client tries. */
static const Addresses *preferred(const Addresses *found)
{
    for (const Addresses *each = found; each; each = each->ai_next)
        if (each->ai_family == AF_INET)
            return each;
    return found;
}

bool listener_is_loopback(const char *address, bool *loopback, GError **error)
{
    g_autoptr(Addresses) found = resolve(address, error);
    if (!found)
        return false;
    const void *chosen = preferred(found)->ai_addr;
    if (preferred(found)->ai_family == AF_INET)
        *loopback = ntohl(((const struct sockaddr_in *)chosen)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    else
        *loopback = IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)chosen)->sin6_addr);
    return true;
}

static char *local_address(int fd)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(fd, (struct sockaddr *)&address, &size) != 0 ||
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return NULL;
    return g_strdup_printf(address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

/* False leaves errno set. */
static bool start_listening(int fd, const Addresses *address)
{
    if (!set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) || !set_option(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, MAX_UNSENT))
        return false;
    if (address->ai_family == AF_INET6 && !set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 1))
        return false;
    if (bind(fd, address->ai_addr, address->ai_addrlen) != 0)
        return false;
    return listen(fd, SOMAXCONN) == 0;
}

int listener_bind(const char *address, char **bound, GError **error)
{
    g_autoptr(Addresses) found = resolve(address, error);
    if (!found)
        return -1;
    const Addresses *chosen = preferred(found);
    g_auto(Fd) fd = socket(chosen->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    *bound = fd >= 0 && start_listening(fd, chosen) ? local_address(fd) : NULL;
    if (!*bound) {
        fail(error, ERROR_FAILED, "Cannot listen on %s: %s. Choose another address or port.", address,
             g_strerror(errno));
        return -1;
    }
    return g_steal_fd(&fd);
}
