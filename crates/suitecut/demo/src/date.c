#include "date.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util.h"

static bool is_leap_year(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int month_length(int year, int month)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (month == 2 && is_leap_year(year))
        return 29;
    return lengths[month - 1];
}

static long days_before_year(int year)
{
    long past = year - 1;
    return past * 365 + past / 4 - past / 100 + past / 400;
}

static long date_join(Date date)
{
    long days = days_before_year(date.year);
    for (int month = 1; month < date.month; month++)
        days += month_length(date.year, month);
    return days + date.day - 1;
}

bool date_parse(const char *text, long *days)
{
    static const char shape[] = "9999-99-99";
    if (strlen(text) != strlen(shape))
        return false;
    for (size_t i = 0; shape[i]; i++) {
        if (shape[i] == '9' ? !isdigit((unsigned char)text[i]) : text[i] != '-')
            return false;
    }
    Date date = {atoi(text), atoi(text + 5), atoi(text + 8)};
    if (date.year < 1 || date.month < 1 || date.month > 12)
        return false;
    if (date.day < 1 || date.day > month_length(date.year, date.month))
        return false;
    *days = date_join(date);
    return true;
}

Date date_split(long days)
{
    if (days < 0 || days >= days_before_year(10000))
        fail("a date lies outside the years 1 to 9999");
    Date date = {(int)(days / 366) + 1, 1, 1};
    while (days_before_year(date.year + 1) <= days)
        date.year++;
    days -= days_before_year(date.year);
    while (days >= month_length(date.year, date.month))
        days -= month_length(date.year, date.month++);
    date.day += (int)days;
    return date;
}

const char *date_format(long days)
{
    Date date = date_split(days);
    return format_text("%04d-%02d-%02d", date.year, date.month, date.day);
}

const char *date_weekday(long days)
{
    static const char *const names[] = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
    return names[(days % 7 + 7) % 7];
}

long date_add_months(long days, int months)
{
    Date date = date_split(days);
    long total = date.year * 12L + date.month - 1 + months;
    if (total < 12)
        fail("a date lies before the year 1");
    date.year = (int)(total / 12);
    date.month = (int)(total % 12) + 1;
    int last = month_length(date.year, date.month);
    if (date.day > last)
        date.day = last;
    return date_join(date);
}
