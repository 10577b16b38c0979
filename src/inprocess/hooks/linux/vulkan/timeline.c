#include "hooks/linux/vulkan/timeline.h"

#include <time.h>

enum { CALIBRATE_EVERY_NS = 100 * 1000 * 1000, LONGEST_READING_NS = 100 * 1000 };

uint64_t timeline_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint32_t timeline_add(struct timeline *timeline, struct queued_step step) {
    uint32_t place = timeline->added++ % TIMELINE_STEPS;
    timeline->steps[place] = step;
    timeline->stamps[place] = NOT_YET_COPIED;
    return place;
}

// A reading during which the thread was held up is of no use.
static void calibrate(struct timeline *timeline) {
    static const VkCalibratedTimestampInfoEXT info = {
        VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, .timeDomain = VK_TIME_DOMAIN_DEVICE_EXT};
    const struct device *device = timeline->device;
    uint64_t before_ns = timeline_now_ns(), ticks, deviation;
    if (!device->read_clock ||
        (timeline->calibration.ns && before_ns - timeline->calibration.ns < CALIBRATE_EVERY_NS) ||
        device->read_clock(device->handle, 1, &info, &ticks, &deviation) != VK_SUCCESS)
        return;
    uint64_t took_ns = timeline_now_ns() - before_ns;
    if (took_ns < LONGEST_READING_NS)
        timeline->calibration = (struct clock_reading){ticks, before_ns + took_ns / 2};
}

// The clock wraps, so this is the shorter way round.
static uint64_t time_from(const struct timeline *timeline, struct clock_reading known,
                          uint64_t ticks) {
    unsigned unused = 64 - timeline->bits;
    double ns =
        (double)((int64_t)((ticks - known.ticks) << unused) >> unused) * timeline->device->tick_ns;
    return known.ns + (uint64_t)(ns > -0x1p60 && ns < 0x1p60 ? (int64_t)ns : 0);
}

// Work starts after it was submitted, which also tells how often the clock has wrapped. If the
// clock cannot be read, that bound and the one of finish_before() are all that is known of it.
static uint64_t start_of_submission(const struct timeline *timeline, uint64_t ticks,
                                    uint64_t submitted_ns) {
    struct clock_reading known = timeline->calibration.ns ? timeline->calibration : timeline->last;
    int64_t delay_ns = known.ns ? (int64_t)(time_from(timeline, known, ticks) - submitted_ns) : 0;
    double wrap = timeline->device->tick_ns * 2 * (double)(UINT64_C(1) << (timeline->bits - 1));
    if (wrap >= 8 && wrap < 0x1p60) {
        int64_t wrap_ns = (int64_t)wrap;
        delay_ns = ((delay_ns + wrap_ns / 8) % wrap_ns + wrap_ns) % wrap_ns - wrap_ns / 8;
    }
    return submitted_ns + (uint64_t)(delay_ns > 0 ? delay_ns : 0);
}

// What has been copied is over.
static void finish_before(struct timeline *timeline, uint64_t now_ns) {
    uint64_t excess_ns = timeline->last.ns > now_ns ? timeline->last.ns - now_ns : 0;
    timeline->last.ns -= excess_ns;
    for (uint32_t i = 0; i < timeline->open_count; i++)
        timeline->open[i].start_ns -= excess_ns;
}

static void close_zone(struct timeline *timeline, uint32_t index) {
    struct open_zone zone = timeline->open[index];
    memmove(timeline->open + index, timeline->open + index + 1,
            (--timeline->open_count - index) * sizeof zone);
    union wire_gpu_zone about = {.site = zone.site,
                                 .kind =
                                     zone.kind == STEP_OF_QUEUE_LABEL ? WIRE_GPU_GROUP : zone.kind,
                                 .depth = zone.depth,
                                 .context = timeline->context};
    if (zone.lacks_start) // a queue's label around nothing
        __atomic_fetch_sub(&calls.services.shared->gpu_zones, 1, __ATOMIC_RELAXED);
    else if (!zone.is_lost)
        weft_hook_record(&(struct event){
            .kind = WIRE_GPU_ZONE,
            .values = {about.word, zone.start_ns,
                       timeline->last.ns > zone.start_ns ? timeline->last.ns - zone.start_ns : 0,
                       zone.submission}});
}

static void take_stamp(struct timeline *timeline, const struct queued_step *next, uint64_t ticks) {
    uint64_t ns = next->step.kind == WIRE_GPU_SUBMIT && !next->step.is_end
                      ? start_of_submission(timeline, ticks, next->submitted_ns)
                      : time_from(timeline, timeline->last, ticks);
    if (ns >= timeline->last.ns || next->step.kind == WIRE_GPU_SUBMIT)
        timeline->last =
            (struct clock_reading){ticks, ns > timeline->last.ns ? ns : timeline->last.ns};
    finish_before(timeline, timeline_now_ns());
    for (uint32_t i = timeline->open_count; i--;) {
        struct open_zone *zone = &timeline->open[i];
        if (zone->lacks_start) {
            zone->start_ns = timeline->last.ns;
            zone->submission = next->submission;
            zone->lacks_start = false;
        }
        if (zone->awaits_end)
            close_zone(timeline, i);
    }
}

// Zones need not nest, since a label may span submissions. Each takes the first depth that is free.
static void begin_zone(struct timeline *timeline, const struct queued_step *next) {
    if (timeline->open_count == MOST_OPEN_ZONES) {
        timeline->too_deep++;
        return;
    }
    uint64_t depths = 0;
    for (uint32_t i = 0; i < timeline->open_count; i++)
        depths |= UINT64_C(1) << timeline->open[i].depth;
    timeline->open[timeline->open_count++] =
        (struct open_zone){.site = next->step.site,
                           .submission = next->submission,
                           .kind = next->step.kind,
                           .depth = (uint8_t)__builtin_ctzll(~depths),
                           .lacks_start = next->step.time == STEP_AS_NEXT,
                           .is_lost = next->step.time == STEP_UNTIMED,
                           .start_ns = timeline->last.ns};
}

static void end_zone(struct timeline *timeline, struct step step) {
    uint32_t count = timeline->open_count;
    while (count &&
           (timeline->open[count - 1].kind != step.kind || timeline->open[count - 1].awaits_end))
        count--;
    if (timeline->too_deep) {
        timeline->too_deep--;
    } else if (count) {
        timeline->open[count - 1].is_lost |= step.time == STEP_UNTIMED;
        if (!(timeline->open[count - 1].awaits_end = step.time == STEP_AS_NEXT))
            close_zone(timeline, count - 1);
    }
}

static bool is_ready(const struct timeline *timeline) {
    uint32_t place = timeline->taken % TIMELINE_STEPS;
    return timeline->taken < timeline->added && (timeline->steps[place].step.time != STEP_STAMPED ||
                                                 timeline->stamps[place] != NOT_YET_COPIED);
}

// The recorder may read this thread's records ahead of another's, so each batch tells of the clock.
void timeline_collect(struct timeline *timeline) {
    if (!is_ready(timeline))
        return;
    calibrate(timeline);
    union wire_gpu_clock clock = {
        .context = timeline->context, .bits = WIRE_MOST_GPU_CLOCK_BITS, .site = timeline->site};
    weft_hook_record(
        &(struct event){.kind = WIRE_GPU_CLOCK, .values = {clock.word, timeline_now_ns()}});
    for (; is_ready(timeline); timeline->taken++) {
        const struct queued_step *next = &timeline->steps[timeline->taken % TIMELINE_STEPS];
        if (next->step.time == STEP_STAMPED)
            take_stamp(timeline, next, timeline->stamps[timeline->taken % TIMELINE_STEPS]);
        if (next->step.is_end)
            end_zone(timeline, next->step);
        else
            begin_zone(timeline, next);
    }
}
