-- Scripts of the workers.

local function slots_of(worker) return key('slots', worker) end

local function estimated_bytes(id) return tonumber(get(id, 'estimated_bytes') or 0) end

-- Whether a job may start beside those that the worker runs. Their estimates must fit its memory
-- together, and each heavy one has all its cores, so a second of the same owner would gain nothing.
local function may_start(id, running)
  local bytes, owner = estimated_bytes(id), get(id, 'owner')
  for _, other in ipairs(running) do
    local both_heavy = given.queue == 'heavy' and get(other, 'queue') == 'heavy'
    if both_heavy and get(other, 'owner') == owner then return false end
    bytes = bytes + estimated_bytes(other)
  end
  return #running == 0 or bytes <= given.memory_bytes
end

-- An owner whose job cannot start yet keeps its turn.
local function next_job(queue, worker)
  local running, turns = {}, key('turns', queue)
  for _, slot in pairs(entries(slots_of(worker))) do running[#running + 1] = current_job(slot) or nil end
  for _, id in ipairs(call('ZRANGE', key('recovered', queue), 0, 99)) do
    if may_start(id, running) then return id end
  end
  for _, owner in ipairs(call('LRANGE', turns, 0, -1)) do
    local id = call('ZRANGE', key('line', queue, owner), 0, 0)[1]
    if may_start(id, running) then
      call('LREM', turns, 1, owner)
      call('RPUSH', turns, owner)
      return id
    end
  end
end

local function start(id)
  set_status(id, 'running')
  call('HSETNX', key('record', id), 'started_at', now)
  announce('step ' .. id)
end

local function free_slot(worker, pid, lost)
  local id = current_job(call('HGET', slots_of(worker), pid))
  if id then requeue(id, lost) end
  call('HDEL', slots_of(worker), pid)
  return id
end

function scripts.claim()
  local slots = slots_of(given.worker)
  if call('HEXISTS', WORKERS, given.worker) == 0 or call('HGET', slots, given.pid) == MARKED_FOR_KILL then
    return {'ok'}
  end
  -- The process is idle, so a job in its slot is one whose claim's reply never arrived.
  free_slot(given.worker, given.pid, false)
  local id = next_job(given.queue, given.worker)
  if not id then return {'ok'} end
  set(id, 'token', given.token, 'worker', given.worker, 'pid', given.pid,
    'bytes_before', given.bytes_before)
  call('HINCRBY', key('record', id), 'attempt', 1)
  call('ZADD', LEASES, now + given.lease, id)
  call('HSET', slots, given.pid, id .. ' ' .. given.token)
  dequeue(id)
  start(id)
  local sweep = get(id, 'sweep')
  if sweep and get(sweep, 'status') == 'queued' then start(sweep) end
  return {'ok', id}
end

function scripts.report()
  if get(given.id, 'token') ~= given.token then return {'ok', 0} end
  set(given.id, 'progress', given.progress)
  announce('step ' .. given.id)
  return {'ok', 1}
end

function scripts.commit()
  local id, blob = given.id, given.blob
  if get(id, 'token') ~= given.token then
    if blob then discard_blob(blob.id) end
    return {'ok', 0}
  end
  if blob and not is_intact(blob) then return {'lost'} end
  local owner, bytes = get(id, 'owner'), given.bytes
  if blob and not blob.staged and not has_room_for_result(owner, blob.bytes, get(id, 'reserved')) then
    return {'full'}
  end
  if blob then
    write_last_chunks(blob)
    adopt_blob(id, blob)
  end
  charge(owner, bytes)
  call('HINCRBY', key('record', id), 'bytes', bytes)
  set_all(id, given.fields)
  count('milliseconds', given.milliseconds)
  count('duration:' .. given.bucket, 1)
  finish(id, given.status)
  -- So that the claim that follows, if it finds no job, writes nothing and needs no fsync.
  local slots, pid = slots_of(get(id, 'worker')), get(id, 'pid')
  if call('HGET', slots, pid) ~= MARKED_FOR_KILL then call('HDEL', slots, pid) end
  return {'ok', 1}
end

local function others_wait(id)
  local first_two = call('LRANGE', key('turns', get(id, 'queue')), 0, 1)
  return #first_two > 1 or (#first_two == 1 and first_two[1] ~= get(id, 'owner'))
end

-- Answers with each of the worker's slots, as the JSON of a `Slot`. Mostly it writes nothing.
function scripts.renew_leases()
  local answer = {'ok'}
  for pid, content in pairs(entries(slots_of(given.worker))) do
    local id, slot = current_job(content), {tonumber(pid), content, true}
    if id then
      if call('ZSCORE', LEASES, id) - now < given.lease * 0.8 then
        call('ZADD', LEASES, now + given.lease, id)
      end
      local bytes_before = tonumber(get(id, 'bytes_before'))
      slot = {slot[1], content, false, get(id, 'queue'), others_wait(id), estimated_bytes(id), bytes_before}
    end
    answer[#answer + 1] = cjson.encode(slot)
  end
  return answer
end

function scripts.move_to_heavy()
  if get(given.id, 'token') ~= given.token then return {'ok', 0} end
  requeue(given.id, false, 'heavy')
  return {'ok', 1}
end

-- Once this answers 1 the process can claim nothing more, so killing it harms no other job.
function scripts.mark_for_kill()
  if call('HGET', slots_of(given.worker), given.pid) ~= given.slot then return {'ok', 0} end
  call('HSET', slots_of(given.worker), given.pid, MARKED_FOR_KILL)
  return {'ok', 1}
end

function scripts.release_dead_slot()
  return {'ok', free_slot(given.worker, given.pid, true) or nil}
end

function scripts.retire()
  call('HDEL', WORKERS, given.worker)
  for pid in pairs(entries(slots_of(given.worker))) do free_slot(given.worker, pid, given.lost) end
  return {'ok'}
end

-- A deadline later than any could be was made while the clock was ahead.
local function bring_forward(deadlines, latest)
  for _, member in ipairs(call('ZRANGEBYSCORE', deadlines, latest + 1, '+inf')) do
    call('ZADD', deadlines, latest, member)
  end
end

-- A worker's heartbeat, and its share of the housekeeping. Answers with the jobs it recovered.
function scripts.sweep()
  call('HSET', WORKERS, given.worker, now .. ' ' .. given.offer)
  -- If nobody has swept for a while then Redis was away or the machine slept, and nobody could renew
  -- anything either. Or the clock was set, and then no deadline can be trusted.
  local gap = now - (call('HGET', STATE, 'swept_at') or now)
  call('HSET', STATE, 'swept_at', now)
  if math.abs(gap) > given.lease / 2 then call('HSET', STATE, 'grace_until', now + given.lease) end
  bring_forward(LEASES, now + given.lease)
  bring_forward(STAGED, now + given.patience)
  local function overdue(deadlines)
    return call('ZRANGEBYSCORE', deadlines, '-inf', now, 'LIMIT', 0, 1000)
  end
  for _, id in ipairs(overdue(EXPIRIES)) do unlist(id) end
  if now < tonumber(call('HGET', STATE, 'grace_until') or 0) then return {'ok'} end

  local lapsed = overdue(LEASES)
  for _, id in ipairs(lapsed) do requeue(id, true) end
  for _, blob in ipairs(overdue(STAGED)) do discard_blob(blob) end
  for worker, heartbeat in pairs(entries(WORKERS)) do
    if math.abs(now - words(heartbeat)[1]) > given.lease then
      call('HDEL', WORKERS, worker)
      call('DEL', slots_of(worker))
    end
  end
  return {'ok', unpack(lapsed)}
end
