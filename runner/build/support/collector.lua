-- Lua runs this before a program. Its collector waits for the heap to double; near the memory limit it must not.
-- Lua does not count what malloc adds to each object, hence the margin.
local room = 0.8 * 1024 * tonumber(os.getenv("HEAP_MIB"))
local collect, setmetatable, floor, min, max = collectgarbage, setmetatable, math.floor, math.min, math.max
local hook, each_cycle = debug.sethook, {}

-- A finalizer may not call the collector, so it asks for this to be called next.
local function adjust()
  hook()
  collect("setpause", max(120, min(200, floor(100 * room / collect("count")))))
end

function each_cycle.__gc()
  hook(adjust, "", 1)
  setmetatable({}, each_cycle)
end
setmetatable({}, each_cycle)
