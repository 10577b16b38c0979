/* The chunk protocol of docs/protocol.md, for spin: a thread, a signal handler that may interrupt it
 * anywhere and may never return, and the recorder, which may seal any chunk. Whatever was committed
 * must be read once and in order, and the thread must not wait for good.
 *
 * Each WITHOUT_ macro takes one safeguard away, to show that the check then fails. */

#define CHUNKS 2
#define WORDS 3 /* the last is a seal */
#ifndef EVENTS
#define EVENTS 2 /* on the thread, and as many in the handler */
#endif
#define NONE CHUNKS
#define SEAL 99
#ifdef WITHOUT_GENERATIONS
#define BLANK(generation) 100
#else
#define BLANK(generation) (100 + generation)
#endif
#define WORD(chunk, at) words[(chunk) * WORDS + (at)]

/* Shared memory */
byte words[CHUNKS * WORDS];
byte owner_generation[CHUNKS], owner_lease[CHUNKS];
byte current_chunk = NONE, current_lease, current_generation;

/* The thread's own */
byte leases, hint_chunk = NONE, hint_generation, hint_at;
bool in_handler, has_jumped, is_swapping, is_gone;

byte committed, delivered;

/* A swap is one instruction: no signal comes between its load and its store, but the recorder may. */
inline commit() {
    atomic {
        is_done = chunk != NONE && WORD(chunk, at) == BLANK(generation);
        is_swapping = is_done
    }
    if
    :: atomic { is_done -> committed++; WORD(chunk, at) = committed; is_swapping = false };
       atomic { hint_chunk = chunk; hint_generation = generation; hint_at = at + 1 }
    :: else
    fi
}

inline move_on(to_chunk, to_generation) {
    atomic {
        if
        :: current_lease == last ->
           current_chunk = to_chunk; current_lease = lease; current_generation = to_generation
        :: else
        fi;
        lease = 0
    }
}

/* Leaves `chunk` NONE if the current one has no blank. */
inline find_blank() {
    atomic { chunk = current_chunk; last = current_lease; generation = current_generation }
    at = (hint_chunk == chunk && hint_generation == generation -> hint_at : 0);
    do
    :: atomic {
           if
           :: chunk == NONE -> break
           :: chunk != NONE && WORD(chunk, at) == BLANK(generation) -> break
           :: chunk != NONE && WORD(chunk, at) != BLANK(generation) && WORD(chunk, at) >= SEAL ->
              chunk = NONE
           :: else -> at++
           fi
       }
    od
}

inline replace_chunk() {
    atomic {
        owner_lease[0] == 0 || owner_lease[1] == 0 || current_chunk != NONE ||
            current_lease != leases || current_lease != last ->
        leases++; lease = leases
    }
    atomic {
        if
        :: owner_lease[0] == 0 -> chunk = 0
        :: owner_lease[0] != 0 && owner_lease[1] == 0 -> chunk = 1
        :: else -> chunk = NONE
        fi;
        if
        :: chunk != NONE -> owner_lease[chunk] = lease; generation = owner_generation[chunk]
        :: else -> generation = 0
        fi
    }
    move_on(chunk, generation)
}

inline emit() {
    atomic { chunk = hint_chunk; generation = hint_generation; at = hint_at }
    commit();
    do
    :: is_done -> break
    :: else ->
       find_blank();
       if
       :: chunk != NONE -> commit()
       :: else -> replace_chunk()
       fi
    od;
    atomic { chunk = 0; generation = 0; at = 0; last = 0; is_done = false }
}

proctype thread() provided (!in_handler) {
    byte chunk, generation, at, last, lease, count;
    bool is_done;
    do
    :: count == EVENTS -> break
    :: atomic { count < EVENTS -> count++ };
       { emit() } unless { atomic { has_jumped -> has_jumped = false; is_done = false } }
    od;
    is_gone = true
}

proctype handler() {
    byte chunk, generation, at, last, lease, count;
    bool is_done;
end:
    atomic { !is_swapping && !is_gone -> in_handler = true }
    do
    :: count == EVENTS -> break
    :: atomic { count < EVENTS -> count++ }; emit()
    od;
    atomic { if :: has_jumped = true :: skip fi; in_handler = false }
}

/* The recorder's own */
byte position[CHUNKS], lease_seen[CHUNKS];
byte seals_left = 1;

/* Word by word, so the thread can see a chunk half made. */
inline release() {
    for (at : 0 .. WORDS - 2) { WORD(chunk, at) = BLANK(owner_generation[chunk] + 1) }
    atomic { owner_generation[chunk]++; owner_lease[chunk] = 0; position[chunk] = 0; at = 0 }
}

inline read_chunk() {
    do
    :: atomic {
           WORD(chunk, position[chunk]) < SEAL ->
           delivered++; assert(WORD(chunk, position[chunk]) == delivered); position[chunk]++
       }
    :: else -> break
    od;
    if
    :: is_over || lease_seen[chunk] < lease || position[chunk] == WORDS - 1 -> release()
    :: else ->
#ifndef WITHOUT_GRACE
       !is_swapping;
#endif
       if
       :: WORD(chunk, position[chunk]) == SEAL -> release()
       :: atomic {
              seals_left && WORD(chunk, position[chunk]) == BLANK(owner_generation[chunk]) ->
              seals_left--; WORD(chunk, position[chunk]) = SEAL
          }
       :: WORD(chunk, position[chunk]) != SEAL
       fi
    fi
}

#define HAS_NEWS(c) (owner_lease[c] && owner_lease[c] <= current_lease && \
    (owner_lease[c] < current_lease || seals_left || WORD(c, position[c]) <= SEAL))
#define IS_DUE(c) (lease_seen[c] && (is_over || lease_seen[c] <= lease))

proctype recorder() {
    byte lease, chunk, at;
    bool is_over, is_first = true; /* further idle passes would hide a thread that waits for good */
    do
    :: atomic {
           !is_over && (is_first || is_gone || HAS_NEWS(0) || HAS_NEWS(1)) ->
           is_over = is_gone; is_first = false
       };
#ifdef WITHOUT_READING_ORDER
       lease_seen[0] = owner_lease[0]; lease_seen[1] = owner_lease[1]; lease = current_lease;
#else
       lease = current_lease; lease_seen[0] = owner_lease[0]; lease_seen[1] = owner_lease[1];
#endif
       do
       :: atomic {
              if
              :: IS_DUE(0) && !(IS_DUE(1) && lease_seen[1] < lease_seen[0]) -> chunk = 0
              :: IS_DUE(1) && !(IS_DUE(0) && lease_seen[0] < lease_seen[1]) -> chunk = 1
              :: else -> lease = 0; chunk = 0; lease_seen[0] = 0; lease_seen[1] = 0; break
              fi
          }
          read_chunk();
          lease_seen[chunk] = 0
       od
    :: is_over -> break
    od;
    assert(delivered == committed)
}

init {
    byte at;
    atomic {
        for (at : 0 .. CHUNKS * WORDS - 1) { words[at] = (at % WORDS == WORDS - 1 -> SEAL : BLANK(0)) }
        run thread(); run handler(); run recorder()
    }
}
