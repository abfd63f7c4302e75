/* Names the processor, as Linux and Android do in /proc/cpuinfo. Elsewhere it gives the architecture. */
#include "processor.h"

#include <etscope/record_attributes.h>

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "message.h"

static pthread_once_t named = PTHREAD_ONCE_INIT;
static char name[96];

/* An Arm kernel may give no name, but only the part number of each core. */
static void read_cpuinfo(FILE *file, ets_message *parts) {
    char line[256], value[sizeof name];
    while (!name[0] && fgets(line, sizeof line, file)) {
        if (sscanf(line, "model name : %95[^\n]", value) == 1 ||
            sscanf(line, "Hardware : %95[^\n]", value) == 1) {
            memcpy(name, value, sizeof name);
        } else if (sscanf(line, "CPU part : %95s", value) == 1) {
            ets_message_add_item(parts, value, strlen(value));
        }
    }
}

static void find_name(void) {
    ets_message parts = {0};
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (file) {
        read_cpuinfo(file, &parts);
        (void)fclose(file);
    }
    struct utsname system;
    if (!name[0] && uname(&system) == 0) {
        (void)snprintf(name, sizeof name, "%.16s%s%.60s", system.machine,
                       parts.length ? " with CPU parts " : "", parts.text);
    }
}

void ets_record_processor(ets_recorder *recorder, uint32_t threads) {
    pthread_once(&named, find_name);
    char count[16];
    (void)snprintf(count, sizeof count, "%u", threads);
    ets_recorder_set_attribute(recorder, "processor", name[0] ? name : NULL);
    ets_recorder_set_attribute(recorder, "threads", threads ? count : NULL);
}
