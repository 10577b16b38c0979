// All of weft.hpp, in inline functions and templates, for every standard from C++11.
#include <weft.hpp>

#include <atomic>
#include <chrono>
#include <string>
#include <thread>
#ifdef __cpp_impl_coroutine
#include <coroutine>
#endif

template <int Number> inline int in_template() {
    WEFT_FUNCTION();
    WEFT_ZONE_OBJECT(object, "object");
    object.value(Number);
    object.text("abcdef", 3);
    object.color(0x123456);
    object.stack();
    return [] {
        WEFT_ZONE("in lambda"); // NOLINT(bugprone-lambda-function-name)
        return Number;
    }();
}

inline weft::zone made_elsewhere(const std::string &name) {
    weft::zone zone(name.c_str());
    return zone;
}

// The waiter says when it is about to lock, and then has time to get there.
template <class Mutex, class Wait> void contend(Mutex &mutex, Wait wait) {
    std::atomic<bool> is_near(false);
    mutex.lock();
    std::thread waiter([&] {
        is_near = true;
        wait();
    });
    while (!is_near)
        std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(150));
    mutex.unlock();
    waiter.join();
}

static weft::mutex plain("plain");

static void locks() {
    contend(plain, [] { std::lock_guard<weft::mutex> guard(plain); });
    weft::lockable<std::timed_mutex> timed("timed");
    timed.lock();
    std::thread([&] { timed.try_lock_for(std::chrono::milliseconds(1)); }).join();
    timed.unlock();
    weft::recursive_mutex free;
    std::lock_guard<weft::recursive_mutex> first(free), second(free);
#if __cplusplus >= 201402L
    weft::shared_mutex shared("shared");
    contend(shared, [&] { std::shared_lock<weft::shared_mutex> guard(shared); });
#endif
}

#ifdef __cpp_impl_coroutine
struct task {
    struct promise_type {
        task get_return_object() {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_never initial_suspend() {
            return {};
        }
        std::suspend_always final_suspend() noexcept {
            return {};
        }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<> handle;
};

static task abandoned() {
    weft::fiber fiber("coroutine");
    WEFT_ZONE("suspended");
    co_await fiber(std::suspend_never{});
    co_await fiber(std::suspend_always{});
    co_await fiber(std::suspend_always{});
}

static void coroutines() {
    task suspended = abandoned();
    WEFT_ZONE("beside it");
    suspended.handle.resume();
    suspended.handle.destroy();
}
#else
static void coroutines() {}
#endif

int main() {
    int sum = in_template<1>() + in_template<2>();
    weft::zone moved = made_elsewhere("old name");
    moved.rename("moved");
    moved.end();
    try {
        weft::zone thrown("thrown");
        throw sum;
    } catch (int) {
    }
    weft::span span("span", 7);
    std::thread([](weft::span own) { own.text("there"); }, std::move(span)).join();
    locks();
    coroutines();
}
