/* Runs a script of one SQL statement a line on an empty database, and prints the rows and the errors. */
#include <stdio.h>

#include "sqlite3.h"

static int print_row(void *unused, int count, char **values, char **names) {
    for (int column = 0; column < count; column++)
        printf("%s%c", values[column] ? values[column] : "NULL", column + 1 < count ? '|' : '\n');
    return 0;
}

int main(int argc, char **argv) {
    FILE *script = argc == 2 ? fopen(argv[1], "r") : NULL;
    sqlite3 *database;
    char statement[8192];
    if (!script || sqlite3_open(":memory:", &database) != SQLITE_OK) return 2;
    while (fgets(statement, sizeof statement, script))
        if (sqlite3_exec(database, statement, print_row, NULL, NULL) != SQLITE_OK)
            printf("error: %s\n", sqlite3_errmsg(database));
    return sqlite3_close(database);
}
