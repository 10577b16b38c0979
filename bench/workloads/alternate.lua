-- Alternates between two functions about every 300 us, and prints the share of the first.
local ROUNDS = jit and 150000 or 40000
local STORES = jit and 600000 or 20000

local function alpha()
    local total = 0
    for number = 1, ROUNDS do total = total + number % 7 end
    return total
end

local function beta()
    local values = {}
    for number = 1, STORES do values[number % 64 + 1] = number end
    return values
end

-- Frameworks put some twenty frames around the work.
local function descend(depth)
    if depth > 0 then return (descend(depth - 1)) end
    local in_alpha, in_both = 0, 0
    for _ = 1, 3500 do
        local start = os.clock()
        alpha()
        local middle = os.clock()
        beta()
        in_alpha, in_both = in_alpha + middle - start, in_both + os.clock() - start
    end
    return in_alpha / in_both
end

print("share " .. descend(20))
