/* Gregorian dates, held as days since 0001-01-01. */
#ifndef DATE_H
#define DATE_H

#include <stdbool.h>

typedef struct {
    int year, month, day;
} Date;

/* Reads YYYY-MM-DD. Returns false for other text, and for days that do not exist. */
bool date_parse(const char *text, long *days);
const char *date_format(long days);
Date date_split(long days);
const char *date_weekday(long days);
/* The same day `months` later, or the last day of that month if it is shorter. */
long date_add_months(long days, int months);

#endif
