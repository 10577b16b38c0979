// weft for C++11 and later: objects that mark zones, spans and fibers, and mutexes that record
// their contention. The macros of weft.h work beside them, and WEFT_DISABLE applies here too.
#ifndef WEFT_HPP
#define WEFT_HPP

#include "weft.h"

// Microsoft's compiler keeps __cplusplus at 1997.
#ifdef _MSVC_LANG
#define WEFT_CPLUSPLUS_ _MSVC_LANG
#else
#define WEFT_CPLUSPLUS_ __cplusplus
#endif

#include <mutex>
#include <utility>
#if WEFT_CPLUSPLUS_ >= 201402L
#include <shared_mutex>
#endif

// A weft::zone of that variable name, as quick as WEFT_ZONE. `name` is a string constant.
#define WEFT_ZONE_OBJECT(variable, name)                                                           \
    WEFT_SITE_(WEFT_JOIN_(weft_site_of_, variable), name, 0);                                      \
    ::weft::zone variable(WEFT_JOIN_(weft_site_of_, variable))

// Inlined at any level of optimisation, so that stacks start in the caller.
#define WEFT_METHOD_ WEFT_ATTRIBUTES_(always_inline, no_instrument_function)

namespace weft {

// Lasts until it is destroyed or ended. Zones end in the reverse order of their beginnings.
class zone {
  public:
    WEFT_METHOD_ explicit zone(weft_site &site, bool is_wanted = true) noexcept {
        if (WEFT_IS_ACTIVE_ && is_wanted)
            weft_begin(site_ = &site);
    }
    // The name is copied at once.
    WEFT_METHOD_ explicit zone(const char *name) noexcept {
        static weft_site nowhere = {0, "", "", "", 0, 0};
        WEFT_CALL_(weft_begin_named(site_ = &nowhere, name));
    }
    WEFT_METHOD_ zone(zone &&other) noexcept : site_(other.site_) {
        other.site_ = nullptr;
    }
    zone(const zone &) = delete;
    zone &operator=(const zone &) = delete;
    WEFT_METHOD_ ~zone() {
        end();
    }

    WEFT_METHOD_ void end() noexcept {
        if (site_)
            weft_end_scope(site_);
        site_ = nullptr;
    }
    WEFT_METHOD_ bool is_recorded() const noexcept {
        return site_ != nullptr;
    }

    // These need it to be the innermost open zone. A text ends at its NUL or after `length`.
    WEFT_METHOD_ void text(const char *line, size_t length = SIZE_MAX) const noexcept {
        if (site_)
            weft_zone_text("%.*s", WEFT_PRECISION_(length), line);
    }
    WEFT_METHOD_ void rename(const char *name, size_t length = SIZE_MAX) const noexcept {
        if (site_)
            weft_zone_name("%.*s", WEFT_PRECISION_(length), name);
    }
    WEFT_METHOD_ void value(int64_t number) const noexcept {
        if (site_)
            weft_zone_value(number);
    }
    WEFT_METHOD_ void color(uint32_t rgb) const noexcept {
        if (site_)
            weft_zone_color(rgb);
    }
    WEFT_METHOD_ void stack() const noexcept {
        if (site_)
            weft_zone_stack();
        WEFT_KEEP_FRAME_;
    }

  private:
    weft_site *site_ = nullptr;
};

// Lasts until it is destroyed or ended, on any thread. The name must outlive it.
class span {
  public:
    span() noexcept = default;
    span(const char *name, uint64_t id) noexcept
        : site_{0, name, "", "", 0, 0}, id_(id), is_open_(WEFT_IS_ACTIVE_) {
        if (is_open_)
            weft_span_begin(&site_, id_, 0);
    }
    span(span &&other) noexcept {
        *this = std::move(other);
    }
    span &operator=(span &&other) noexcept {
        end();
        site_ = other.site_;
        id_ = other.id_;
        std::swap(is_open_, other.is_open_);
        return *this;
    }
    ~span() {
        end();
    }

    void end() noexcept {
        if (is_open_)
            weft_span_end(&site_, id_);
        is_open_ = false;
    }
    void text(const char *line, size_t length = SIZE_MAX) noexcept {
        if (is_open_)
            weft_span_text(&site_, id_, "%.*s", WEFT_PRECISION_(length), line);
    }

  private:
    weft_site site_ = {0, "", "", "", 0, 0};
    uint64_t id_ = 0;
    bool is_open_ = false;
};

// Makes the coroutine or fiber that declares it a track of its own. The name must outlive it.
class fiber {
  public:
    explicit fiber(const char *name) noexcept : site_{0, name, "", "", 0, 0} {
        enter();
    }
    fiber(const fiber &) = delete;
    fiber &operator=(const fiber &) = delete;
    ~fiber() {
        leave();
        WEFT_FIBER_END(this);
    }

    // Call these after and before each suspension.
    void enter() noexcept {
        if (WEFT_IS_ACTIVE_ && !is_entered_) {
            is_entered_ = true;
            weft_fiber_enter(&site_, "", WEFT_ID_(this));
        }
    }
    void leave() noexcept {
        if (is_entered_)
            weft_fiber_leave();
        is_entered_ = false;
    }

#if defined(__cpp_impl_coroutine) && defined(__cpp_concepts)
    // `co_await fiber(awaitable)` makes both calls.
    template <class Awaitable> auto operator()(Awaitable &&awaitable) {
        return wrapper<decltype(awaiter_of(std::forward<Awaitable>(awaitable)))>{
            *this, awaiter_of(std::forward<Awaitable>(awaitable))};
    }

  private:
    template <class Awaitable> static decltype(auto) awaiter_of(Awaitable &&awaitable) {
        if constexpr (requires { std::forward<Awaitable>(awaitable).operator co_await(); })
            return std::forward<Awaitable>(awaitable).operator co_await();
        else if constexpr (requires { operator co_await(std::forward<Awaitable>(awaitable)); })
            return operator co_await(std::forward<Awaitable>(awaitable));
        else
            return static_cast<Awaitable &>(awaitable);
    }

    template <class Awaiter> struct wrapper {
        fiber &owner;
        Awaiter awaiter;

        bool await_ready() {
            return static_cast<bool>(awaiter.await_ready());
        }
        template <class Handle> auto await_suspend(Handle handle) {
            owner.leave();
            return awaiter.await_suspend(handle);
        }
        decltype(auto) await_resume() {
            owner.enter();
            return awaiter.await_resume();
        }
        // For a coroutine that is destroyed while suspended: its zones end inside the fiber.
        ~wrapper() {
            owner.enter();
        }
    };
#endif

  private:
    weft_site site_;
    bool is_entered_ = false;
};

// A mutex that records who waited for it and who held it. The name must outlive it.
template <class Mutex> class lockable {
  public:
    constexpr lockable() noexcept(noexcept(Mutex())) : lockable("") {}
    constexpr explicit lockable(const char *name) noexcept(noexcept(Mutex()))
        : mutex_(), site_{0, name, "", "", 0, 0} {}

    WEFT_METHOD_ void lock() {
        if (!WEFT_IS_ACTIVE_)
            return mutex_.lock();
        if (!mutex_.try_lock()) {
            waiting wait(*this);
            mutex_.lock();
            wait.is_taken = true;
        }
        taken(true);
    }
    WEFT_METHOD_ bool try_lock() {
        return taken(mutex_.try_lock());
    }
    template <class Duration> WEFT_METHOD_ bool try_lock_for(const Duration &limit) {
        if (taken(mutex_.try_lock()))
            return true;
        waiting wait(*this);
        return taken(wait.is_taken = mutex_.try_lock_for(limit));
    }
    template <class Time> WEFT_METHOD_ bool try_lock_until(const Time &limit) {
        if (taken(mutex_.try_lock()))
            return true;
        waiting wait(*this);
        return taken(wait.is_taken = mutex_.try_lock_until(limit));
    }
    WEFT_METHOD_ void unlock() {
        WEFT_LOCK_RELEASE(&mutex_);
        mutex_.unlock();
    }

    // For a std::condition_variable. What is done through it is not recorded.
    Mutex &native() noexcept {
        return mutex_;
    }

  protected:
    // An object, so that the wait also ends if locking throws.
    struct waiting {
        WEFT_METHOD_ explicit waiting(lockable &wanted) noexcept
            : lock(WEFT_IS_ACTIVE_ ? &wanted.mutex_ : nullptr) {
            if (lock)
                weft_lock_wait(&wanted.site_, lock);
        }
        waiting(const waiting &) = delete;
        waiting &operator=(const waiting &) = delete;
        WEFT_METHOD_ ~waiting() {
            if (lock)
                is_taken ? weft_lock_wait_end(lock) : weft_lock_give_up(lock);
        }
        const Mutex *lock;
        bool is_taken = false;
    };

    WEFT_METHOD_ bool taken(bool succeeded) noexcept {
        if (succeeded)
            WEFT_LOCK_TAKEN(&mutex_);
        return succeeded;
    }

    Mutex mutex_;
    weft_site site_;
};

template <class Mutex> class shared_lockable : public lockable<Mutex> {
    using waiting = typename lockable<Mutex>::waiting;

  public:
    using lockable<Mutex>::lockable;

    WEFT_METHOD_ void lock_shared() {
        if (!WEFT_IS_ACTIVE_)
            return this->mutex_.lock_shared();
        if (!this->mutex_.try_lock_shared()) {
            waiting wait(*this);
            this->mutex_.lock_shared();
            wait.is_taken = true;
        }
        this->taken(true);
    }
    WEFT_METHOD_ bool try_lock_shared() {
        return this->taken(this->mutex_.try_lock_shared());
    }
    template <class Duration> WEFT_METHOD_ bool try_lock_shared_for(const Duration &limit) {
        if (this->taken(this->mutex_.try_lock_shared()))
            return true;
        waiting wait(*this);
        return this->taken(wait.is_taken = this->mutex_.try_lock_shared_for(limit));
    }
    template <class Time> WEFT_METHOD_ bool try_lock_shared_until(const Time &limit) {
        if (this->taken(this->mutex_.try_lock_shared()))
            return true;
        waiting wait(*this);
        return this->taken(wait.is_taken = this->mutex_.try_lock_shared_until(limit));
    }
    WEFT_METHOD_ void unlock_shared() {
        WEFT_LOCK_RELEASE(&this->mutex_);
        this->mutex_.unlock_shared();
    }
};

using mutex = lockable<std::mutex>;
using recursive_mutex = lockable<std::recursive_mutex>;
#if WEFT_CPLUSPLUS_ >= 201703L
using shared_mutex = shared_lockable<std::shared_mutex>;
#elif WEFT_CPLUSPLUS_ >= 201402L
using shared_mutex = shared_lockable<std::shared_timed_mutex>;
#endif

} // namespace weft

#endif
