-- Who has stored how much, and who may store more. Half of the quota is set aside in equal shares,
-- one for each owner, and the other half goes to whoever comes first.

local USAGE = 'lowdim:usage'
-- Only an estimate is reserved for a result, so an accepted job may pass the limits by a tenth.
local OVERDRAFT = 1.1

local function charge(owner, bytes)
  if bytes == 0 then return end
  count('bytes', bytes)
  if call('HINCRBY', USAGE, owner, bytes) == 0 then call('HDEL', USAGE, owner) end
end

-- Answers with the bytes that an owner may still add, and with its share.
local function available(owner, overdraft)
  local n_owners = tonumber(given.n_owners or call('HGET', STATE, 'n_owners') or 1)
  local cap = given.max_owner_bytes or given.quota
  local share = math.min(cap, given.quota / 2 / n_owners)
  local used, total, theirs, absent = 0, 0, 0, n_owners - 1
  for each, bytes in pairs(entries(USAGE)) do
    total = total + bytes
    if each == owner then
      used = tonumber(bytes)
    else
      theirs, absent = theirs + math.max(share, tonumber(bytes)), absent - 1
    end
  end
  local left = given.quota - theirs - math.max(0, absent) * share
  local limit = math.min(cap, math.max(share, left)) * (overdraft or 1)
  return math.max(0, math.floor(math.min(limit - used, given.quota * OVERDRAFT - total))), share
end

local function has_room_for_result(owner, bytes, reserved)
  return bytes - reserved <= available(owner, OVERDRAFT)
end

-- The first release counted only the total, so the owners' bytes are worked out from the records.
local function recount_usage_if_stale()
  local total = 0
  for _, bytes in pairs(entries(USAGE)) do total = total + bytes end
  if total == tonumber(call('HGET', STATE, 'bytes') or 0) then return end
  call('DEL', USAGE)
  call('HSET', STATE, 'bytes', 0)
  local cursor, seen = '0', {}
  repeat
    local step = call('SCAN', cursor, 'MATCH', key('record', '*'), 'COUNT', 1000)
    for _, record in ipairs(step[2]) do
      local owner, bytes, reserved = unpack(call('HMGET', record, 'owner', 'bytes', 'reserved'))
      if owner and not seen[record] then charge(owner, bytes + (reserved or 0)) end
      seen[record] = true
    end
    cursor = step[1]
  until cursor == '0'
  for _, blob in ipairs(call('ZRANGE', STAGED, 0, -1)) do
    local owner, bytes = unpack(call('HMGET', key('blob', blob), 'owner', 'bytes'))
    charge(owner or '', tonumber(bytes or 0))
  end
end

function scripts.usage()
  local owner = given.owner
  local datasets, jobs = call('ZCARD', key('dataset', owner)), call('ZCARD', key('job', owner))
  return {'ok', tonumber(call('HGET', USAGE, owner) or 0), datasets, jobs, (available(owner))}
end
