#include "hooks/calls/timer_queries.h"

#include "patterns/glob.h"

enum {
    GL_RENDERER = 0x1f01,
    GL_VERSION = 0x1f02,
    GL_EXTENSIONS = 0x1f03,
    GL_NUM_EXTENSIONS = 0x821d,
    GL_QUERY_COUNTER_BITS = 0x8864,
};

struct driver {
    gl_lookup *look_up;
    int version; // 33 for 3.3
    bool is_es;
};

static const char *get_string(const struct driver *driver, uint32_t what) {
    const char *(*function)(uint32_t) = driver->look_up("glGetString");
    const char *text = function ? function(what) : NULL;
    return text ? text : "";
}

static void read_version(struct driver *driver) {
    const char *text = get_string(driver, GL_VERSION);
    driver->is_es = strncmp(text, "OpenGL ES", strlen("OpenGL ES")) == 0;
    text += strcspn(text, "123456789");
    if (text[0] && text[1] == '.' && text[2])
        driver->version = (text[0] - '0') * 10 + text[2] - '0';
}

// A core profile refuses to give the whole list, and older versions have no other way.
static bool has_extension(const struct driver *driver, const char *name) {
    if (driver->version < 30)
        return strstr(get_string(driver, GL_EXTENSIONS), name);
    void (*get_integer)(uint32_t, int32_t *) = driver->look_up("glGetIntegerv");
    const char *(*get_item)(uint32_t, uint32_t) = driver->look_up("glGetStringi");
    int32_t count = 0;
    get_integer(GL_NUM_EXTENSIONS, &count);
    while (count > 0 && strcmp(get_item(GL_EXTENSIONS, (uint32_t)count - 1), name) != 0)
        count--;
    return count > 0;
}

// GLES has these only by its extension.
static void *query_function(const struct driver *driver, const char *name) {
    char suffixed[64] = "";
    memcpy((char *)memcpy(suffixed, name, strlen(name) + 1) + strlen(name), "EXT", sizeof "EXT");
    return driver->look_up(driver->is_es ? suffixed : name);
}

// 0 if there are none.
static uint32_t timestamp_bits(const struct driver *driver) {
    if (driver->is_es ? !has_extension(driver, "GL_EXT_disjoint_timer_query")
                      : driver->version < 33 && !has_extension(driver, "GL_ARB_timer_query"))
        return 0;
    void (*get_query)(uint32_t, uint32_t, int32_t *) = query_function(driver, "glGetQueryiv");
    int32_t bits = 0;
    if (get_query)
        get_query(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    return bits > 0 ? (uint32_t)bits : 0;
}

bool timer_queries_find(struct timer_queries *queries, bool is_egl) {
    struct driver driver = {.look_up = gl_find_lookup(is_egl)};
    if (!driver.look_up)
        return false;
    read_version(&driver);
    uint32_t bits = driver.version ? timestamp_bits(&driver) : 0;
    if (!bits)
        return false;
    bool has_buffers = !driver.is_es && (driver.version >= 44 ||
                                         has_extension(&driver, "GL_ARB_query_buffer_object"));
    *queries = (struct timer_queries){
        .generate = query_function(&driver, "glGenQueries"),
        .remove = query_function(&driver, "glDeleteQueries"),
        .stamp = query_function(&driver, "glQueryCounter"),
        .get_result = query_function(&driver, "glGetQueryObjectui64v"),
        .get_integer = driver.version >= 30 ? driver.look_up("glGetInteger64v")
                                            : query_function(&driver, "glGetInteger64v"),
        .bind_buffer = has_buffers ? driver.look_up("glBindBuffer") : NULL,
        .get_flag = driver.is_es ? driver.look_up("glGetIntegerv") : NULL,
        .bits = bits,
        .renderer = get_string(&driver, GL_RENDERER),
    };
    queries->is_software = glob_list_matches(
        "*llvmpipe* *softpipe* *SwiftShader* SWR* *Software* *Basic?Render*", queries->renderer);
    return queries->generate && queries->remove && queries->stamp && queries->get_result &&
           queries->get_integer;
}
