/* Linux and macOS. */
#include "base/system/system.h"
#include "base/unicode.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#ifdef __APPLE__
#include <xlocale.h>
#define st_mtim st_mtimespec
#define UTF8_LOCALE "UTF-8"
#else
#define UTF8_LOCALE "C.UTF-8"
#endif

bool ets_is_absolute(const char *path) {
    return *path == '/';
}

bool ets_absolute_path(const char *path, char absolute[ETS_PATH_SIZE]) {
    return realpath(path, absolute) != NULL;
}

bool ets_read_link(const char *path, char target[ETS_PATH_SIZE]) {
    ssize_t length = readlink(path, target, ETS_PATH_SIZE - 1);
    target[length < 0 ? 0 : length] = '\0';
    return length >= 0;
}

static ets_file_kind kind_of(mode_t mode) {
    if (S_ISCHR(mode) || S_ISBLK(mode)) {
        return ETS_DEVICE;
    }
    return S_ISREG(mode) ? ETS_REGULAR_FILE : S_ISDIR(mode) ? ETS_FOLDER : ETS_PIPE;
}

static ets_file_facts facts_of(const struct stat *status) {
    return (ets_file_facts){
        .kind = kind_of(status->st_mode),
        .volume = (uint64_t)status->st_dev,
        .number = status->st_ino,
        .size = (uint64_t)status->st_size,
        .modified = (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec,
        .permissions = status->st_mode & 0777,
        .is_in_a_folder = status->st_nlink != 0,
    };
}

bool ets_path_facts(const char *path, ets_file_facts *facts) {
    struct stat status;
    if (stat(path, &status) != 0) {
        return false;
    }
    *facts = facts_of(&status);
    return true;
}

bool ets_descriptor_facts(int descriptor, ets_file_facts *facts) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return false;
    }
    *facts = facts_of(&status);
    return true;
}

int ets_open_file(const char *path, ets_open_mode mode) {
    static const int flags[] = {[ETS_OPEN_TO_READ] = O_RDONLY,
                                [ETS_OPEN_TO_OVERWRITE] = O_WRONLY | O_TRUNC,
                                [ETS_OPEN_NEW] = O_WRONLY | O_CREAT | O_EXCL};
    return open(path, flags[mode] | O_CLOEXEC, 0666);
}

/* Naming the file later takes /proc. */
int ets_open_nameless(const char *folder) {
#ifdef O_TMPFILE
    if (access("/proc/self/fd", F_OK) == 0) {
        return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    }
#endif
    (void)folder;
    return -1;
}

bool ets_name_file(int nameless, const char *path) {
    char link[32];
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", nameless);
    return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

bool ets_may_write(const char *path) {
    return access(path, W_OK) == 0;
}

bool ets_set_permissions(int descriptor, unsigned permissions) {
    return fchmod(descriptor, (mode_t)permissions) == 0;
}

bool ets_move_file(const char *path, const char *target) {
    return rename(path, target) == 0;
}

bool ets_remove_file(const char *path) {
    return unlink(path) == 0;
}

bool ets_make_folder(const char *path) {
    return mkdir(path, 0777) == 0;
}

void *ets_open_listing(const char *folder) {
    return opendir(folder);
}

bool ets_next_name(void *listing, char name[ETS_PATH_SIZE]) {
    errno = 0;
    const struct dirent *entry = readdir(listing);
    return entry && snprintf(name, ETS_PATH_SIZE, "%s", entry->d_name) >= 0;
}

void ets_close_listing(void *listing) {
    (void)closedir(listing);
}

const uint8_t *ets_map_pages(int descriptor, size_t size) {
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    return data == MAP_FAILED ? NULL : data;
}

/* macOS has no posix_fallocate(). Passing the limit on a file's size would end the process with SIGXFSZ. */
static bool write_zeros(int descriptor, size_t size) {
    static uint8_t zeros[64 << 10];
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
        return false;
    }
    for (ssize_t written; size > 0; size -= (size_t)written) {
        written = write(descriptor, zeros, size < sizeof zeros ? size : sizeof zeros);
        if (written <= 0) {
            return false;
        }
    }
    return true;
}

/* /tmp is often in memory, and /var/tmp is not. */
void *ets_map_temporary_pages(size_t size) {
    const char *folder = getenv("TMPDIR");
    char path[ETS_PATH_SIZE];
    (void)snprintf(path, sizeof path, "%s/etscope-XXXXXX", folder && *folder ? folder : "/var/tmp");
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        return NULL;
    }
    (void)unlink(path);
    void *data = write_zeros(descriptor, size)
                     ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                     : MAP_FAILED;
    (void)close(descriptor);
    return data == MAP_FAILED ? NULL : data;
}

void ets_unmap_pages(ets_bytes mapping) {
    (void)munmap((void *)mapping.data, mapping.size);
}

void ets_drop_pages(ets_bytes mapping) {
    (void)madvise((void *)mapping.data, mapping.size, MADV_DONTNEED);
}

void ets_prefer_huge_pages(void *block, size_t size) {
#ifdef MADV_HUGEPAGE
    /* The advice must cover the allocator's whole mapping, or splitting that would make realloc copy. */
    size_t offset = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise((char *)block - offset, offset + size + sizeof(size_t), MADV_HUGEPAGE);
#else
    (void)block, (void)size;
#endif
}

void ets_call_in_plain_locale(void (*work)(void *context), void *context) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        return;
    }
    locale_t outer = uselocale(plain);
    work(context);
    uselocale(outer);
    freelocale(plain);
}

static locale_t utf8; /* Kept for the life of the process. */

static void load_utf8_locale(void) {
    utf8 = newlocale(LC_CTYPE_MASK, UTF8_LOCALE, (locale_t)0);
}

ets_character ets_first_character(const char *text) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8_locale);
    locale_t outer = uselocale(utf8);
    wchar_t wide = 0;
    size_t size = mbrtowc(&wide, text, strnlen(text, 4), &(mbstate_t){0});
    ets_character character = {ETS_INVALID_CODE_POINT, 1, -1};
    if (size <= 4 && wide < ETS_INVALID_CODE_POINT) {
        character = (ets_character){(uint32_t)wide, size, wcwidth(wide)};
    }
    uselocale(outer);
    return character;
}

unsigned long ets_process_id(void) {
    return (unsigned long)getpid();
}

double ets_steady_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

bool ets_prepare_command(int *count, char ***words) { // NOLINT(readability-non-const-parameter)
    (void)count, (void)words;
    (void)signal(SIGXFSZ, SIG_IGN);
    return true;
}

uint32_t ets_terminal_columns(void) {
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void ets_handle_lost_pages(void (*handler)(int signal)) {
    (void)signal(SIGBUS, handler);
}
