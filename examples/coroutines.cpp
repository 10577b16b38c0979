// Requests as C++20 coroutines that hop between two thread pools. Each is a fiber, so its zones
// stay whole across co_await.
//
//   weft record -- build/release/examples/coroutines
//   weft report fibers trace.weft; weft report spans trace.weft
#include <chrono>
#include <condition_variable>
#include <coroutine>
#include <cstdio>
#include <deque>
#include <latch>
#include <map>
#include <thread>
#include <vector>
#include <weft.hpp>

namespace {

constexpr int requests = 60;

// `co_await pool` goes on in one of its threads.
class pool {
  public:
    pool(const char *name, int size) {
        for (int i = 0; i < size; i++)
            threads_.emplace_back([this, name] { work(name); });
    }
    pool(const pool &) = delete;
    ~pool() {
        for (size_t i = 0; i < threads_.size(); i++)
            push(nullptr);
        for (std::thread &thread : threads_)
            thread.join();
    }

    struct hop {
        pool &target;
        bool await_ready() const {
            return false;
        }
        void await_suspend(std::coroutine_handle<> coroutine) const {
            target.push(coroutine);
        }
        void await_resume() const {}
    };
    hop operator co_await() {
        return {*this};
    }

  private:
    void push(std::coroutine_handle<> coroutine) {
        std::lock_guard guard(lock_);
        queue_.push_back(coroutine);
        has_work_.notify_one();
    }

    std::coroutine_handle<> pop() {
        std::unique_lock guard(lock_);
        has_work_.wait(guard, [this] { return !queue_.empty(); });
        std::coroutine_handle<> coroutine = queue_.front();
        queue_.pop_front();
        return coroutine;
    }

    void work(const char *name) {
        WEFT_THREAD_NAME(name);
        while (std::coroutine_handle<> coroutine = pop())
            coroutine.resume();
    }

    std::mutex lock_;
    std::condition_variable has_work_;
    std::deque<std::coroutine_handle<>> queue_;
    std::vector<std::thread> threads_;
};

struct detached {
    struct promise_type {
        detached get_return_object() {
            return {};
        }
        std::suspend_never initial_suspend() {
            return {};
        }
        std::suspend_never final_suspend() noexcept {
            return {};
        }
        void return_void() {}
        void unhandled_exception() {
            std::terminate();
        }
    };
};

struct server {
    weft::mutex cache_lock{"cache"};
    std::map<int, unsigned long> cache;
    std::latch answered{requests};
    pool disk{"disk", 2}, compute{"compute", 2};
};

unsigned long render(int page) {
    WEFT_FUNCTION();
    unsigned long sum = 1;
    for (int i = 0; i < 100000; i++)
        sum = (sum ^ sum >> 29) * 6364136223846793005UL + static_cast<unsigned long>(page);
    return sum;
}

detached answer(server &host, int page) {
    weft::span latency("request", static_cast<uint64_t>(page));
    weft::fiber fiber("request");
    WEFT_ZONE_OBJECT(whole, "answer");
    whole.value(page);
    {
        WEFT_ZONE("fetch");
        co_await fiber(host.disk);
        std::this_thread::sleep_for(std::chrono::microseconds(400));
    }
    co_await fiber(host.compute);
    std::lock_guard guard(host.cache_lock); // held for too long: see `weft report locks`
    host.cache[page] = render(page);
    host.answered.count_down();
}

} // namespace

int main() {
    server host;
    for (int page = 0; page < requests; page++) {
        answer(host, page);
        std::this_thread::sleep_for(std::chrono::microseconds(150));
    }
    host.answered.wait();
    std::printf("%zu pages\n", host.cache.size());
}
