#include "server/host/load_shedding.h"

#include "base/memory.h"

enum {
    TARGET_PERCENT = 85, /* of the period */
    BUSY_TICKS_MIN = 2,  /* one overrun may be a passing burst */
    EASY_TICKS_MIN = 15, /* each change unsettles baselines, so it is not undone at once */
};

/* How long the tick would have taken if clients had a turn in one of every `interval`. */
static uint64_t predict_ns(const tr_load_shedder *shedder, tr_tick_load load, uint32_t interval) {
    return tr_elapsed(load.writing_ns, load.took_ns) + load.writing_ns * (shedder->skipped + 1) / interval;
}

void tr_load_shedder_update(tr_load_shedder *shedder, tr_tick_load load) {
    uint64_t target_ns = load.period_ns * TARGET_PERCENT / 100;
    uint32_t interval = shedder->skipped + 1, interval_max = (uint32_t)(TR_WRITE_INTERVAL_MAX_NS / load.period_ns);
    bool is_busy = load.took_ns > load.period_ns && load.writing_ns > load.took_ns / 4;
    /* If the game's own work is too much, clients may as well hear of every tick. */
    bool is_easy = interval > 1 && (predict_ns(shedder, load, interval - 1) <= target_ns ||
                                    load.writing_ns * interval / (interval - 1) <= load.took_ns / 8);
    shedder->busy_ticks = is_busy ? shedder->busy_ticks + 1 : 0;
    shedder->easy_ticks = is_easy ? shedder->easy_ticks + 1 : 0;

    if (shedder->busy_ticks == BUSY_TICKS_MIN) {
        uint32_t most = TR_MIN(2 * interval, interval_max);
        while (interval < most && predict_ns(shedder, load, interval) > target_ns) interval++;
        *shedder = (tr_load_shedder){.skipped = interval - 1};
    } else if (shedder->easy_ticks == EASY_TICKS_MIN) {
        *shedder = (tr_load_shedder){.skipped = shedder->skipped - 1};
    }
}
