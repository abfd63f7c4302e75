/* Windows, with MinGW-w64. It uses the system's wide functions throughout, since the narrow ones take paths
 * in a code page that a library cannot choose. */
#include "base/system/system.h"
#include "base/unicode.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <windows.h>

#include "base/list.h"

/* Sets errno from the system's last error, and gives false. */
static bool fail(void) {
    static const struct {
        DWORD error;
        int number;
    } numbers[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT},
        {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_INVALID_NAME, ENOENT},
        {ERROR_NO_UNICODE_TRANSLATION, EILSEQ},
        {ERROR_ACCESS_DENIED, EACCES},
        {ERROR_WRITE_PROTECT, EROFS},
        {ERROR_SHARING_VIOLATION, EBUSY},
        {ERROR_USER_MAPPED_FILE, EBUSY},
        {ERROR_FILE_EXISTS, EEXIST},
        {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_DISK_FULL, ENOSPC},
        {ERROR_DIRECTORY, ENOTDIR},
        {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
        {ERROR_INSUFFICIENT_BUFFER, ENAMETOOLONG},
        {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
    };
    DWORD error = GetLastError();
    errno = EIO;
    for (size_t i = 0; i < ETS_COUNT(numbers); i++) {
        errno = numbers[i].error == error ? numbers[i].number : errno;
    }
    return false;
}

static bool widen(const char *path, wchar_t wide[ETS_PATH_SIZE]) {
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, ETS_PATH_SIZE) || fail();
}

static bool narrow(const wchar_t *wide, char path[ETS_PATH_SIZE]) {
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, ETS_PATH_SIZE, NULL, NULL) || fail();
}

static HANDLE handle_of(int descriptor) {
    return (HANDLE)_get_osfhandle(descriptor); // NOLINT(performance-no-int-to-ptr)
}

/* It opens folders too, and leaves others free to write, move or remove the file. NULL on failure. */
static HANDLE open_handle(const char *path, DWORD access, DWORD disposition) {
    HANDLE handle = NULL, process = GetCurrentProcess();
    if (strcmp(path, "/dev/stdin") == 0 || strcmp(path, "/dev/stdout") == 0) {
        HANDLE stream = handle_of(strcmp(path, "/dev/stdin") == 0 ? STDIN_FILENO : STDOUT_FILENO);
        return DuplicateHandle(process, stream, process, &handle, 0, FALSE, DUPLICATE_SAME_ACCESS) || fail()
                   ? handle
                   : NULL;
    }
    wchar_t wide[ETS_PATH_SIZE];
    if (!widen(path, wide)) {
        return NULL;
    }
    handle = CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                         disposition, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    return handle != INVALID_HANDLE_VALUE || fail() ? handle : NULL;
}

bool ets_is_absolute(const char *path) {
    return *path && (strchr(ETS_PATH_SEPARATORS, *path) || path[1] == ':');
}

bool ets_absolute_path(const char *path, char absolute[ETS_PATH_SIZE]) {
    HANDLE handle = open_handle(path, 0, OPEN_EXISTING);
    if (!handle) {
        return false;
    }
    wchar_t wide[ETS_PATH_SIZE];
    DWORD length = GetFinalPathNameByHandleW(handle, wide, ETS_PATH_SIZE, 0);
    CloseHandle(handle);
    if (length == 0 || length >= ETS_PATH_SIZE) {
        /* Some drives, such as RAM disks, cannot follow links. */
        wchar_t given[ETS_PATH_SIZE];
        return widen(path, given) && _wfullpath(wide, given, ETS_PATH_SIZE) && narrow(wide, absolute);
    }
    /* It is \\?\C:\file or \\?\UNC\server\file. After that prefix, "/" and "." would lose their meaning. */
    if (wcsncmp(wide + 4, L"UNC\\", 4) == 0) {
        wide[6] = L'\\';
        return narrow(wide + 6, absolute);
    }
    return narrow(wide + 4, absolute);
}

/* A link or a junction is a reparse point that stands for another name. A file in OneDrive is another kind.
 */
bool ets_read_link(const char *path, char target[ETS_PATH_SIZE]) {
    wchar_t wide[ETS_PATH_SIZE];
    WIN32_FIND_DATAW found;
    HANDLE search = widen(path, wide) ? FindFirstFileW(wide, &found) : INVALID_HANDLE_VALUE;
    if (search == INVALID_HANDLE_VALUE) {
        return false;
    }
    FindClose(search);
    return (found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
           IsReparseTagNameSurrogate(found.dwReserved0) && ets_absolute_path(path, target);
}

static uint64_t join_halves(DWORD high, DWORD low) {
    return (uint64_t)high << 32 | low;
}

static bool handle_facts(HANDLE handle, ets_file_facts *facts) {
    DWORD type = GetFileType(handle);
    BY_HANDLE_FILE_INFORMATION file;
    if (type != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &file)) {
        /* These have no number, so each type counts as one file. */
        *facts = (ets_file_facts){.kind = type == FILE_TYPE_CHAR ? ETS_DEVICE : ETS_PIPE, .number = type};
        return type != FILE_TYPE_UNKNOWN || fail();
    }
    *facts = (ets_file_facts){
        .kind = file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? ETS_FOLDER : ETS_REGULAR_FILE,
        .volume = file.dwVolumeSerialNumber,
        .number = join_halves(file.nFileIndexHigh, file.nFileIndexLow),
        .size = join_halves(file.nFileSizeHigh, file.nFileSizeLow),
        .modified = join_halves(file.ftLastWriteTime.dwHighDateTime, file.ftLastWriteTime.dwLowDateTime),
        .is_in_a_folder = file.nNumberOfLinks != 0,
    };
    return true;
}

bool ets_path_facts(const char *path, ets_file_facts *facts) {
    HANDLE handle = open_handle(path, 0, OPEN_EXISTING);
    bool found = handle && handle_facts(handle, facts);
    if (handle) {
        CloseHandle(handle);
    }
    return found;
}

bool ets_descriptor_facts(int descriptor, ets_file_facts *facts) {
    return handle_facts(handle_of(descriptor), facts);
}

int ets_open_file(const char *path, ets_open_mode mode) {
    static const DWORD dispositions[] = {[ETS_OPEN_TO_READ] = OPEN_EXISTING,
                                         [ETS_OPEN_TO_OVERWRITE] = TRUNCATE_EXISTING,
                                         [ETS_OPEN_NEW] = CREATE_NEW};
    HANDLE handle =
        open_handle(path, mode == ETS_OPEN_TO_READ ? GENERIC_READ : GENERIC_WRITE, dispositions[mode]);
    int descriptor = handle ? _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT) : -1;
    if (handle && descriptor < 0) {
        CloseHandle(handle);
    }
    return descriptor;
}

int ets_open_nameless(const char *folder) {
    (void)folder;
    return -1;
}

bool ets_name_file(int nameless, const char *path) {
    (void)nameless, (void)path;
    errno = ENOSYS;
    return false;
}

bool ets_may_write(const char *path) {
    wchar_t wide[ETS_PATH_SIZE];
    return widen(path, wide) && _waccess(wide, W_OK) == 0;
}

/* A new file takes its permissions from its folder. */
bool ets_set_permissions(int descriptor, unsigned permissions) {
    (void)descriptor, (void)permissions;
    return true;
}

bool ets_move_file(const char *path, const char *target) {
    wchar_t from[ETS_PATH_SIZE], to[ETS_PATH_SIZE];
    return widen(path, from) && widen(target, to) &&
           (MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING) || fail());
}

bool ets_remove_file(const char *path) {
    wchar_t wide[ETS_PATH_SIZE];
    return widen(path, wide) && (DeleteFileW(wide) || fail());
}

bool ets_make_folder(const char *path) {
    wchar_t wide[ETS_PATH_SIZE];
    return widen(path, wide) && (CreateDirectoryW(wide, NULL) || fail());
}

void *ets_open_listing(const char *folder) {
    wchar_t wide[ETS_PATH_SIZE];
    return widen(folder, wide) ? _wopendir(wide) : NULL;
}

bool ets_next_name(void *listing, char name[ETS_PATH_SIZE]) {
    errno = 0;
    const struct _wdirent *entry = _wreaddir(listing);
    return entry && narrow(entry->d_name, name);
}

void ets_close_listing(void *listing) {
    (void)_wclosedir(listing);
}

const uint8_t *ets_map_pages(int descriptor, size_t size) {
    HANDLE section = CreateFileMappingW(handle_of(descriptor), NULL, PAGE_READONLY, 0, 0, NULL);
    const uint8_t *data = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, size) : NULL;
    if (!data) {
        fail();
    }
    if (section) {
        CloseHandle(section);
    }
    return data;
}

/* A section with no file of its own lies in the system's paging file. */
void *ets_map_temporary_pages(size_t size) {
    HANDLE section =
        CreateFileMappingW(INVALID_HANDLE_VALUE, // NOLINT(performance-no-int-to-ptr)
                           NULL, PAGE_READWRITE, (DWORD)((uint64_t)size >> 32), (DWORD)size, NULL);
    if (!section) {
        return NULL;
    }
    void *data = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, size);
    CloseHandle(section);
    return data;
}

void ets_unmap_pages(ets_bytes mapping) {
    UnmapViewOfFile(mapping.data);
}

/* Unlocking pages that are not locked takes them out of the working set. */
void ets_drop_pages(ets_bytes mapping) {
    VirtualUnlock((void *)mapping.data, mapping.size);
}

void ets_prefer_huge_pages(void *block, size_t size) {
    (void)block, (void)size;
}

/* The older C library, msvcrt.dll, has one locale for all threads, so there the change is the process's. */
void ets_call_in_plain_locale(void (*work)(void *context), void *context) {
    if (strcmp(setlocale(LC_ALL, NULL), "C") == 0) {
        work(context);
        return;
    }
    char *outer = _strdup(setlocale(LC_ALL, NULL));
    if (!outer) {
        return;
    }
    int scope = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    (void)setlocale(LC_ALL, "C");
    work(context);
    (void)setlocale(LC_ALL, outer);
    if (scope != -1) {
        _configthreadlocale(scope);
    }
    free(outer);
}

/* Windows classifies only the first 65536 characters. Most of those in use beyond them are wide. */
static int columns_of(uint32_t code_point) {
    if (code_point > 0xffff) {
        return code_point < 0x40000 ? 2 : -1;
    }
    wchar_t character = (wchar_t)code_point;
    WORD kind = 0, shape = 0;
    GetStringTypeW(CT_CTYPE1, &character, 1, &kind);
    GetStringTypeW(CT_CTYPE3, &character, 1, &shape);
    if (kind == 0 || (kind & C1_CNTRL)) {
        return -1;
    }
    if (shape & C3_NONSPACING) {
        return 0;
    }
    bool is_hangul = code_point >= 0xac00 && code_point <= 0xd7a3;
    bool is_wide = is_hangul || (shape & (C3_FULLWIDTH | C3_IDEOGRAPH | C3_HIRAGANA | C3_KATAKANA));
    return is_wide && !(shape & C3_HALFWIDTH) ? 2 : 1;
}

ets_character ets_first_character(const char *text) {
    for (int size = 1; size <= (int)strnlen(text, 4); size++) {
        wchar_t units[2];
        int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, size, units, 2);
        if (count > 0) {
            uint32_t code_point =
                count == 1 ? units[0] : 0x10000U + ((units[0] & 0x3ffU) << 10) + (units[1] & 0x3ffU);
            return (ets_character){code_point, (size_t)size, columns_of(code_point)};
        }
    }
    return (ets_character){ETS_INVALID_CODE_POINT, 1, -1};
}

unsigned long ets_process_id(void) {
    return GetCurrentProcessId();
}

double ets_steady_seconds(void) {
    return (double)GetTickCount64() / 1e3;
}

static UINT outer_code_page;

/* The console belongs to the shell, which goes on using it. */
static void restore_console(void) {
    (void)fflush(stdout);
    SetConsoleOutputCP(outer_code_page);
}

static void prepare_streams(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        (void)_setmode(descriptor, _O_BINARY);
    }
    outer_code_page = GetConsoleOutputCP();
    if (outer_code_page && atexit(restore_console) == 0) {
        SetConsoleOutputCP(CP_UTF8);
    }
    DWORD mode = 0;
    if (GetConsoleMode(handle_of(STDERR_FILENO), &mode)) {
        SetConsoleMode(handle_of(STDERR_FILENO), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
}

/* The words are kept for the life of the process. */
bool ets_prepare_command(int *count, char ***words) {
    prepare_streams();
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), count);
    *words = wide ? (char **)calloc((size_t)*count + 1, sizeof **words) : NULL;
    bool is_whole = *words != NULL;
    for (int i = 0; is_whole && i < *count; i++) {
        int size = WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, NULL, 0, NULL, NULL);
        char *word = (*words)[i] = malloc((size_t)size);
        is_whole = word && WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, word, size, NULL, NULL);
    }
    LocalFree((void *)wide);
    return is_whole;
}

uint32_t ets_terminal_columns(void) {
    CONSOLE_SCREEN_BUFFER_INFO console;
    return GetConsoleScreenBufferInfo(handle_of(STDOUT_FILENO), &console)
               ? (uint32_t)(console.srWindow.Right - console.srWindow.Left + 1)
               : 0;
}

/* Windows lets nobody shorten a file that is mapped. */
void ets_handle_lost_pages(void (*handler)(int signal)) {
    (void)handler;
}
