// The functions of weft.h for a program's own locks.
#include "os/os.h"
#include "runtime/front.h"
#include "runtime/lock_notes.h"

static struct lock_notes notes;

void weft_lock_wait(struct weft_site *name, const volatile void *lock) {
    struct event event = lock_note_wait(lock_note_of(&notes, lock), lock);
    event.site = name;
    front_record(&event);
}

void weft_lock_wait_end(const volatile void *lock) {
    struct event event = lock_note_wait_end(lock_note_of(&notes, lock), true);
    front_record(&event);
}

void weft_lock_give_up(const volatile void *lock) {
    struct event event = lock_note_wait_end(lock_note_of(&notes, lock), false);
    front_record(&event);
}

void weft_lock_taken(const volatile void *lock) {
    lock_note_taken(lock_note_of(&notes, lock), lock, os_known_thread_id(),
                    __builtin_return_address(0));
}

void weft_lock_release(const volatile void *lock) {
    struct lock_note *note = lock_note_of(&notes, lock);
    if (lock_note_has_waiters(note)) {
        struct event event = lock_note_event(note, WIRE_LOCK_RELEASE, lock, os_known_thread_id());
        front_record(&event);
    }
    lock_note_released(note);
}
