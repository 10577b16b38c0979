// Each of Tracy's macros for C++. A name with "stack" in it is that of a mark that takes one.
#include <tracy/Tracy.hpp>

#include <chrono>
#include <mutex>
#include <thread>
#if __cplusplus >= 201402L
#include <shared_mutex>
#endif

// clang-format off
static void plain() {
    { ZoneScoped; }
    { ZoneScopedC(tracy::Color::Red); }
    { ZoneNamed(zone, true); }
    { ZoneNamedC(zone, 0xff0000, true); }
    { ZoneTransient(zone, true); }
    { ZoneNamed(zone, false); }
}

static void with_stack() {
    { ZoneScopedS(8); }
    { ZoneScopedCS(0xff0000, 8); }
    { ZoneNamedS(zone, 8, true); }
    { ZoneNamedCS(zone, 0xff0000, 8, true); }
    { ZoneTransientS(zone, 8, true); }
}

template <class Text> void named(__attribute__((unused)) Text text) {
    { ZoneScopedN("named") }
    { ZoneScopedNC("named", 0xff0000); }
    { ZoneNamedN(zone, "named", true); }
    { ZoneNamedNC(zone, "named", 0xff0000, true); }
    { ZoneTransientN(zone, text, true); }
    { ZoneTransientNC(zone, text, 0xff0000, true); }
    { ZoneTransientN(zone, text, false); }
    { ZoneScopedNS("named stack", 8); }
    { ZoneScopedNCS("named stack", 0xff0000, 8); }
    { ZoneNamedNS(zone, "named stack", 8, true); }
    { ZoneNamedNCS(zone, "named stack", 0xff0000, 8, true); }
    { ZoneTransientNS(zone, "named stack", 8, true); }
}

inline bool annotated() {
    ZoneScoped;
    ZoneName("outer!", 5); ZoneText("one!", 3); ZoneTextF("%d", 2); ZoneValue(7); ZoneColor(0x12);
    { ZoneScoped; ZoneNameF("inner %d", 1); }
    ZoneNamed(second, true);
    ZoneNameV(second, "x", 1); ZoneNameVF(second, "inner %d", 2); ZoneColorV(second, 0x34);
    ZoneTextV(second, "three", 5); ZoneTextVF(second, "%d", 4); ZoneValueV(second, 8);
    ZoneNamed(off, false);
    ZoneTextV(off, "never", 5);
    return ZoneIsActive == ZoneIsActiveV(second) && !ZoneIsActiveV(off);
}

static void marks() {
    for (int i = 0; i < 3; i++) {
        FrameMark; FrameMarkNamed("named"); FrameMarkStart("paused"); FrameMarkEnd("paused");
        TracyPlot("plot", int64_t{i});
    }
    TracyMessage("message!", 7); TracyMessageL("message"); TracyAppInfo("message!", 7);
    TracyMessageC("message!", 7, 0xff); TracyMessageLC("message", 0xff);
    TracyMessageS("stack!", 5, 8); TracyMessageLS("stack", 8);
    TracyMessageCS("stack!", 5, 0xff, 8); TracyMessageLCS("stack", 0xff, 8);

    FrameImage(nullptr, 4, 4, 0, false); TracySetProgramName("name"); TracyNoop;
    TracyPlotConfig("plot", tracy::PlotFormatType::Memory, true, false, 0);
    TracyParameterRegister(nullptr, nullptr); TracyParameterSetup(0, "name", true, 1);
    TracySourceCallbackRegister(nullptr, nullptr);
    TracyMemoryDiscard("pool"); TracyMemoryDiscardS("pool", 8);
    TracySecureMemoryDiscard("pool"); TracySecureMemoryDiscardS("pool", 8);
}

static void memory() {
    __attribute__((unused)) static char block[8];
    TracyAlloc(block, 1); TracyFree(block);
    TracyAllocS(block, 2, 8); TracyFreeS(block, 8);
    TracySecureAlloc(block, 3); TracySecureFree(block);
    TracySecureAllocS(block, 4, 8); TracySecureFreeS(block, 8);
    TracyAllocN(block, 5, "pool"); TracyFreeN(block, "pool");
    TracyAllocNS(block, 6, 8, "pool"); TracyFreeNS(block, 8, "pool");
    TracySecureAllocN(block, 7, "pool"); TracySecureFreeN(block, "pool");
    TracySecureAllocNS(block, 8, 8, "pool"); TracySecureFreeNS(block, 8, "pool");
}
// clang-format on

static void fiber() {
    __attribute__((unused)) static const char name[] = "job";
    TracyFiberEnter(name);
    {
        ZoneScopedN("in fiber");
        TracyFiberLeave;
        std::thread([] {
            tracy::SetThreadName("worker");
            TracyFiberEnterHint(name, 1);
            { ZoneScopedN("in fiber"); } // NOLINT(bugprone-lambda-function-name)
            TracyFiberLeave;
        }).join();
        TracyFiberEnter(name);
    }
    TracyFiberLeave;
}

struct guarded {
    TracyLockable(std::timed_mutex, member);
    TracyLockableN(std::timed_mutex, described, "described");
    TracyLockable(std::timed_mutex, renamed);
};

static bool is_contended(LockableBase(std::timed_mutex) & mutex) {
    std::lock_guard<LockableBase(std::timed_mutex)> guard(mutex);
    LockMark(mutex);
    bool is_taken = true;
    std::thread([&] { is_taken = mutex.try_lock_for(std::chrono::milliseconds(1)); }).join();
    return !is_taken;
}

static bool locks() {
#if __cplusplus >= 201402L
    static TracySharedLockable(std::shared_timed_mutex, first);
    static TracySharedLockableN(std::shared_timed_mutex, second, "second");
    std::shared_lock<SharedLockableBase(std::shared_timed_mutex)> one(first), two(second);
#endif
    guarded all;
    LockableName(all.renamed, "new name!", 8);
    return is_contended(all.member) && is_contended(all.described) && is_contended(all.renamed);
}

int main() {
    plain();
    with_stack();
    named("named");
    marks();
    memory();
    fiber();
    return !annotated() || !locks() || (TracyIsConnected && !TracyIsStarted);
}
