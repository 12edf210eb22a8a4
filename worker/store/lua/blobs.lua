-- Blobs. One that is written in several calls is staged, and counted, until a record adopts it.

local function discard_blob(blob)
  if call('ZREM', STAGED, blob) == 0 then return end
  local owner, bytes = unpack(call('HMGET', key('blob', blob), 'owner', 'bytes'))
  charge(owner or '', -(bytes or 0))
  call('UNLINK', key('blob', blob))
end

local function is_intact(blob)
  return not blob.staged or call('ZSCORE', STAGED, blob.id)
end

local function uncharged_bytes(blob)
  return blob and not blob.staged and blob.bytes or 0
end

-- Comes before a script's other writes. Where a crash tears Redis's log, it is most likely in this
-- long write, and Redis may then keep the writes before it.
local function write_last_chunks(blob)
  for i = 2, #ARGV, 1000 do  -- Lua's stack takes only so many
    call('HSET', key('blob', blob.id), unpack(ARGV, i, math.min(i + 999, #ARGV)))
  end
end

local function adopt_blob(id, blob)
  if call('ZREM', STAGED, blob.id) == 0 then charge(get(id, 'owner'), blob.bytes) end
  set(id, 'blob', blob.id, 'manifest', blob.manifest)
  call('HINCRBY', key('record', id), 'bytes', blob.bytes)
end

-- Follows each write of a staged blob's chunks, in one transaction with it.
function scripts.stage()
  local function refuse(reason)
    call('UNLINK', key('blob', given.blob))
    return {reason}
  end
  if given.first then
    local owner, bytes, reserved = given.owner, given.bytes, given.reserved
    local fits = reserved and has_room_for_result(owner, bytes, reserved) or bytes <= available(owner)
    if not fits then return refuse('full') end
    charge(owner, bytes)
    call('HSET', key('blob', given.blob), 'bytes', bytes, 'owner', owner)
  elseif not call('ZSCORE', STAGED, given.blob) then
    return refuse('lost')
  end
  call('ZADD', STAGED, now + given.patience, given.blob)
  return {'ok'}
end

function scripts.discard()
  discard_blob(given.blob)
  return {'ok'}
end
