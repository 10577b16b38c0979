# Writes the version script of the preloaded libraries.
#
# A hook bears the version of the function that it hides, so it gets only the calls that were meant
# for that function. One that is not listed here gets the calls of every version. That is for the
# functions which glibc has under several versions that are all the same code.
set(WEFT_GLIBC_2.2.5
    malloc calloc realloc free memalign posix_memalign valloc pvalloc strdup strndup
    mmap mmap64 mremap munmap msync prctl system popen pclose wait waitpid wait3 wait4 waitid
    _exit _Exit vfork mlockall setrlimit setrlimit64 sigaltstack
    execl execle execlp execv execve execvp
    sleep usleep nanosleep pause sigsuspend sigtimedwait sigwait sigwaitinfo
    read readv pread pread64 write writev pwrite pwrite64 fsync fdatasync flock
    accept connect recv recvfrom recvmsg send sendmsg sendto poll select pselect
    open open64 lockf lockf64 fcntl close dup2 shutdown socketpair sendfile freopen freopen64 daemon
    fork kill sigqueue syscall pthread_mutex_lock pthread_mutex_unlock)
set(WEFT_GLIBC_2.3 sendfile64)
set(WEFT_GLIBC_2.3.2 epoll_wait epoll_ctl
    pthread_cond_wait pthread_cond_timedwait pthread_cond_signal pthread_cond_broadcast)
set(WEFT_GLIBC_2.4 ppoll __read_chk __pread_chk __pread64_chk __recv_chk __recvfrom_chk
    openat openat64)
set(WEFT_GLIBC_2.5 splice)
set(WEFT_GLIBC_2.6 epoll_pwait)
set(WEFT_GLIBC_2.7 eventfd eventfd_read eventfd_write)
set(WEFT_GLIBC_2.9 dup3)
set(WEFT_GLIBC_2.10 accept4 preadv preadv64 pwritev pwritev64)
set(WEFT_GLIBC_2.11 execvpe)
set(WEFT_GLIBC_2.13 prlimit prlimit64)
set(WEFT_GLIBC_2.15 posix_spawn posix_spawnp)
set(WEFT_GLIBC_2.16 aligned_alloc __poll_chk __ppoll_chk)
set(WEFT_GLIBC_2.26 reallocarray preadv2 preadv64v2 pwritev2 pwritev64v2)
set(WEFT_GLIBC_2.27 copy_file_range)
set(WEFT_GLIBC_2.28 thrd_sleep fcntl64)

# A processor's first version stands for all before it. It must come first in the script, as the
# loader gives that one to callers that name no version.
set(versions ${WEFT_FIRST_GLIBC})
foreach(version 2.2.5 2.3 2.3.2 2.4 2.5 2.6 2.7 2.9 2.10 2.11 2.13 2.15 2.16 2.26 2.27 2.28
        2.30 2.34 2.35)
    if(version VERSION_GREATER WEFT_FIRST_GLIBC)
        list(APPEND versions ${version})
    elseif(version VERSION_LESS WEFT_FIRST_GLIBC)
        list(APPEND WEFT_GLIBC_${WEFT_FIRST_GLIBC} ${WEFT_GLIBC_${version}})
    endif()
endforeach()

# The API's flag must stay apart from that of a copy in the program.
set(hidden "local: weft_activ[e]; old_hook_*; ")
set(script "")
foreach(version IN LISTS versions)
    # Each library has only some of these. lld refuses a name that is missing, but not a pattern.
    list(TRANSFORM WEFT_GLIBC_${version} REPLACE "(.)$" "[\\1]" OUTPUT_VARIABLE patterns)
    if(patterns)
        set(patterns "global: ${patterns};")
    endif()
    string(APPEND script "GLIBC_${version} { ${patterns} ${hidden}};\n")
    set(hidden "")
endforeach()
set(version_script ${CMAKE_CURRENT_BINARY_DIR}/versions.map)
file(GENERATE OUTPUT ${version_script} CONTENT "${script}")
