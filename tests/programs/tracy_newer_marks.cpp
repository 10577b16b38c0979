// What Tracy 0.14 adds to the macros for C++, and the images of frames.
#include <common/TracyVersion.hpp>
#include <tracy/Tracy.hpp>
#include <tracy/TracyC.h>

#include <cstdio>
#include <thread>
#include <vector>

static_assert(tracy::Version::Minor == 14, "");
static_assert(TracyParamTypeInt + TracyParamTypeBool + TracyParamTypeTrigger == 3, "");

// clang-format off
static void logs() {
    TracyLogString(tracy::MessageSeverity::Trace, 0, 0, "a");
    TracyLogString(tracy::MessageSeverity::Debug, 0, 0, 1, "b!");
    TracyLogString(tracy::MessageSeverity::Info, tracy::Color::Red, 0, "c");
    TracyLogString(tracy::MessageSeverity::Warning, 0, 8, "d");
    TracyLogString(tracy::MessageSeverity::Error, 0, 8, 1, "e!");
    TracyLogString(tracy::MessageSeverity::Fatal, 0, 0, "f");
    TracyMessageL("g");
}

static void sections() {
    TracySectionSetup(1, "level %s", "loads");
    __attribute__((unused)) uint32_t ids[] = {
        TracySectionEnter("menu"), TracySectionEnterCategory(1, "level %d", 7),
        TracySectionEnterCategory(65535, "left open")};
    TracySectionSetup(1, "renamed");
    TracySectionLeave(ids[0]); TracySectionLeave(0);
    std::thread([&] { TracySectionLeave(ids[1]); }).join();
    ids[0] = TracySectionEnterCategory(1, "last"); TracySectionLeave(ids[0]);
}
// clang-format on

// The upper left quarter is red, the upper right green, and the lower half has that much blue.
__attribute__((unused)) static std::vector<uint8_t> picture(size_t width, size_t height,
                                                            uint8_t blue) {
    std::vector<uint8_t> rgba(4 * width * height);
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            bool is_upper = y < height / 2;
            rgba[4 * (y * width + x) + (is_upper ? x >= width / 2 : 2)] = is_upper ? 255 : blue;
        }
    return rgba;
}

static void end_frame() {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    FrameMark;
}

static void images() {
    FrameImage(picture(4, 4, 0).data(), 4, 4, 0, false); // before the first frame
    end_frame();
    FrameImage(picture(1280, 720, 255).data(), 1280, 720, 0, false);
    end_frame();
    end_frame();
    TracyCFrameImage(picture(8, 4, 0).data(), 8, 4, 0, 1);
    end_frame();
    FrameImage(picture(400, 800, 132).data(), 400, 800, 2, true);
    end_frame();
    FrameImage(picture(65532, 4, 0).data(), 65532, 4, 200, false);
}

static void direct_calls() {
    SuppressVarShadowWarning(ZoneNamed(zone, true));
#ifdef TRACY_ENABLE
    zone.NameFmt("direct");
    zone.TextFmt("%d %s", 1, "two");
    static char block;
    ___tracy_emit_memory_alloc_named(&block, 1, "new");
    ___tracy_emit_memory_alloc_named(&block, 2, 0, "old");
#endif
}

int main() {
    logs();
    sections();
    images();
    direct_calls();
    uint32_t id = tracy::GetThreadHandle();
    std::printf("%s, ", tracy::GetThreadName(id));
    tracy::SetThreadName("a name of more than 15 bytes");
    std::thread([id] { std::printf("%s, ", tracy::GetThreadName(id)); }).join();
    std::printf("%s\n", tracy::GetThreadName(4000000000U));
    return !tracy::GetEnvVar("PATH") || !tracy::GetUserLogin() || tracy::GetUserFullName();
}
