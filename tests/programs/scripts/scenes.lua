-- Each scene is a function. A comment at the end of a line lets a test find that line.
local clock = os.clock
local scenes = {}

local function alpha(seconds)
    local finish, sum = clock() + seconds, 0
    while clock() < finish do
        for i = 1, 5000 do sum = sum + i * 2 end -- adds
    end
    return sum
end

local Store = {}
function Store:beta(seconds)
    local finish = clock() + seconds
    while clock() < finish do
        for i = 1, 5000 do self[1] = i end
    end
end

local function worker()
    while true do
        Store:beta(0.0009) -- resumed
        coroutine.yield()
    end
end

-- Prints the share of alpha, by its own clock.
function scenes.alternate()
    local resume, in_alpha, total = coroutine.wrap(worker), 0, 0
    while total < 0.8 do
        local start = clock()
        pcall(alpha, 0.0003)
        local middle = clock()
        resume() -- resumes
        in_alpha, total = in_alpha + middle - start, total + clock() - start
    end
    print(in_alpha / total)
end

function scenes.allocate()
    local text = string.rep("x", 70001) -- allocates
    return #text
end

local function recurse(depth)
    if depth == 0 then return #string.rep("y", 2000) end
    local values = { depth, tostring(depth) }
    return recurse(depth - 1) + #values
end

-- Stacks that grow and shrink, errors, and coroutines that come and go.
function scenes.churn()
    local sum = 0
    for round = 1, jit and 2000 or 60 do
        sum = sum + coroutine.wrap(recurse)(round % 20 == 0 and 1500 or round % 60)
        pcall(error, setmetatable({}, { __gc = function() end }))
        table.sort({ 3, 1, 2 }, function(a, b) return recurse(5) > 0 and a < b end)
        sum = sum + (loadstring or load)("return " .. round)()
        if round % 20 == 0 then collectgarbage() end
    end
    print(sum)
end

function scenes.hosted()
    local function callback() alpha(0.1) end
    host_calls(callback) -- calls the host
    host_sleeps() -- sleeps
end

function on_resume()
    Store:beta(0.1)
end

scenes[arg[1]]()
