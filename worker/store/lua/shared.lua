-- What every script starts with. ARGV[1] is a JSON object of arguments, in which a record's own
-- JSON travels as strings that are never decoded (cjson would round their numbers). The rest of
-- ARGV is the last chunks of any blob, as field and value.
local given = cjson.decode(ARGV[1])
local call = redis.call

local STATE, STAGED, LEASES = 'lowdim:state', 'lowdim:staged', 'lowdim:leases'
local EXPIRIES, WORKERS, EVENTS = 'lowdim:expiries', 'lowdim:workers', 'lowdim:events'

local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function key(...) return 'lowdim:' .. table.concat({...}, ':') end
local function get(id, field) return call('HGET', key('record', id), field) end
local function set(id, ...) call('HSET', key('record', id), ...) end
-- Lua writes a negated zero as -0, which HINCRBY refuses.
local function count(counter, by) return call('HINCRBY', STATE, counter, by == 0 and 0 or by) end

-- Redis undoes nothing when a script fails, so a user without the right to publish must not fail it.
local function announce(event) redis.pcall('PUBLISH', EVENTS, event) end

local function set_all(id, fields)
  local flat = {}
  for field, value in pairs(fields) do flat[#flat + 1], flat[#flat + 2] = field, value end
  if #flat > 0 then set(id, unpack(flat)) end
end

local function words(text)
  local list = {}
  for word in string.gmatch(text or '', '%S+') do list[#list + 1] = word end
  return list
end

local function entries(hash)
  local flat, map = call('HGETALL', hash), {}
  for i = 1, #flat, 2 do map[flat[i]] = flat[i + 1] end
  return map
end

local function is_visible(id, owner)
  return get(id, 'listed') == '1' and get(id, 'owner') == owner
end

local scripts = {}
