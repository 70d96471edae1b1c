/* Tells from a program's file how it can be watched. */
#include "journal.h"

#include <link.h>
#include <sys/stat.h>

/* The linker's name for the header of the file that holds this code. */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static int read_at(int file, void *into, size_t length, size_t offset) {
    return pread(file, into, length, offset) == (ssize_t)length;
}

static int has_interpreter(int file, const ElfW(Ehdr) *header) {
    ElfW(Phdr) segment;
    for (size_t index = 0; index < header->e_phnum; index++)
        if (read_at(file, &segment, sizeof segment, header->e_phoff + index * sizeof segment) && segment.p_type == PT_INTERP)
            return 1;
    return 0;
}

static int is_go(int file, const ElfW(Ehdr) *header) {
    static const char NAME[] = ".go.buildinfo";
    ElfW(Shdr) section;
    char names[2048];
    if (!read_at(file, &section, sizeof section, header->e_shoff + header->e_shstrndx * sizeof section)) return 0;
    size_t length = section.sh_size < sizeof names ? section.sh_size : sizeof names;
    return read_at(file, names, length, section.sh_offset) && memmem(names, length, NAME, sizeof NAME);
}

static enum program kind_of_file(int file) {
    ElfW(Ehdr) header;
    struct stat about;
    if (!read_at(file, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG)) return HOOKABLE;
    if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] || header.e_machine != __ehdr_start.e_machine) return OPAQUE;
    if (header.e_type != ET_EXEC) return has_interpreter(file, &header) ? HOOKABLE : OPAQUE;
    if (has_interpreter(file, &header) && !is_go(file, &header)) return HOOKABLE;
    /* Under a filter, a program does not get the rights of its owner. */
    return fstat(file, &about) || about.st_mode & (S_ISUID | S_ISGID) ? OPAQUE : TRACEABLE;
}

enum program kind_of_program(const char *path) {
    int file = RAW(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return HOOKABLE;
    enum program kind = kind_of_file(file);
    RAW(SYS_close, file);
    return kind;
}
