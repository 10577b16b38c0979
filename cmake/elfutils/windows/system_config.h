// What elfutils needs of glibc, for MinGW. The other headers of this folder only have to exist.
#define _FILE_OFFSET_BITS 64
#define _SEARCH_PRIVATE // for tdestroy()

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/types.h>

// weft's own stand-ins serve it too.
#include "../../../src/tool/base/windows/posix.h"

#define HAVE_DECL_MEMPCPY 1

#define bswap_16 __builtin_bswap16
#define bswap_32 __builtin_bswap32
#define bswap_64 __builtin_bswap64
#define be64toh __builtin_bswap64
#define htobe64 __builtin_bswap64
#define __BYTE_ORDER BYTE_ORDER
#define __LITTLE_ENDIAN LITTLE_ENDIAN
#define __BIG_ENDIAN BIG_ENDIAN
#define dgettext(domain, text) (text)
#define rawmemchr(bytes, wanted) memchr(bytes, wanted, PTRDIFF_MAX)
#define stpcpy(to, from) (strcpy(to, from) + strlen(from))
#define roundup(number, step) (((number) + (step)-1) / (step) * (step))
#define realpath(path, out) NULL // of /proc/self/fd, for the files of split DWARF
#define sysconf(name) 4096       // it asks only for the size of a page
#define fcntl(descriptor, command) ((descriptor) < 0 ? (errno = EBADF, -1) : 0)

// It falls back to reading, and weft has it write nothing.
enum { PROT_READ, PROT_WRITE, MAP_PRIVATE, MAP_SHARED };
#define MAP_FAILED ((void *)-1)
#define mmap(...) MAP_FAILED
#define munmap(...) 0
#define pwrite(...) (-1)
