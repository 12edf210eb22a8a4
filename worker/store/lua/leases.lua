-- Scripts of the workers.

local function slots_of(worker) return key('slots', worker) end

local function next_job(queue)
  local recovered = call('ZRANGE', key('recovered', queue), 0, 0)[1]
  if recovered then return recovered end
  local owner = call('LMOVE', key('turns', queue), key('turns', queue), 'LEFT', 'RIGHT')
  return owner and call('ZRANGE', key('line', queue, owner), 0, 0)[1]
end

local function start(id)
  set_status(id, 'running')
  call('HSETNX', key('record', id), 'started_at', now)
  call('PUBLISH', EVENTS, 'step ' .. id)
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
  local id = next_job(given.queue)
  if not id then return {'ok'} end
  dequeue(id)
  start(id)
  local sweep = get(id, 'sweep')
  if sweep and get(sweep, 'status') == 'queued' then start(sweep) end
  call('HINCRBY', key('record', id), 'attempt', 1)
  set(id, 'token', given.token, 'claimed_at', now, 'worker', given.worker, 'pid', given.pid)
  call('ZADD', LEASES, now + given.lease, id)
  call('HSET', slots, given.pid, id .. ' ' .. given.token)
  return {'ok', id}
end

function scripts.report()
  if get(given.id, 'token') ~= given.token then return {'ok', 0} end
  set(given.id, 'progress', given.progress)
  call('PUBLISH', EVENTS, 'step ' .. given.id)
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
  if blob then adopt_blob(id, blob) end
  charge(owner, bytes)
  call('HINCRBY', key('record', id), 'bytes', bytes)
  set_all(id, given.fields)
  count('milliseconds', now - get(id, 'claimed_at'))
  count('duration:' .. given.bucket, 1)
  finish(id, given.status)
  -- So that the claim that follows, if it finds no job, writes nothing and needs no fsync.
  local slots, pid = slots_of(get(id, 'worker')), get(id, 'pid')
  if call('HGET', slots, pid) ~= MARKED_FOR_KILL then call('HDEL', slots, pid) end
  return {'ok', 1}
end

-- Renews the leases of a worker's live processes, and ends jobs past the time limit. Answers with
-- each slot's pid, content and whether its process should stop. Mostly it writes nothing.
function scripts.renew_leases()
  local answer, live = {'ok'}, {}
  for _, pid in ipairs(given.live) do live[pid] = true end
  for pid, slot in pairs(entries(slots_of(given.worker))) do
    local id = current_job(slot)
    if id and now - get(id, 'claimed_at') > given.time_limit then
      fail(id, given.timed_out)
      id = nil
    elseif id and live[pid] and call('ZSCORE', LEASES, id) - now < given.lease * 0.8 then
      call('ZADD', LEASES, now + given.lease, id)
    end
    answer[#answer + 1] = {pid, slot, id and 0 or 1}
  end
  return answer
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

-- A worker's heartbeat, and its share of the housekeeping. Answers with the jobs it recovered.
function scripts.sweep()
  call('HSET', WORKERS, given.worker, now .. ' ' .. given.offer)
  -- If nobody has swept for a while then Redis was away, and nobody could renew anything either.
  -- Or the machine slept; either way, that time does not count against the jobs' limit.
  local gap = now - (call('HGET', STATE, 'swept_at') or now)
  call('HSET', STATE, 'swept_at', now)
  if gap > given.lease / 2 then
    call('HSET', STATE, 'grace_until', now + given.lease)
    for _, id in ipairs(call('ZRANGE', LEASES, 0, -1)) do
      set(id, 'claimed_at', math.min(now, get(id, 'claimed_at') + gap))
    end
  end
  local function overdue(deadlines)
    return call('ZRANGEBYSCORE', deadlines, '-inf', now, 'LIMIT', 0, 1000)
  end
  for _, id in ipairs(overdue(EXPIRIES)) do unlist(id) end
  if now < tonumber(call('HGET', STATE, 'grace_until') or 0) then return {'ok'} end

  local lapsed = overdue(LEASES)
  for _, id in ipairs(lapsed) do requeue(id, true) end
  for _, blob in ipairs(overdue(STAGED)) do discard_blob(blob) end
  for worker, heartbeat in pairs(entries(WORKERS)) do
    if now - words(heartbeat)[1] > given.lease then
      call('HDEL', WORKERS, worker)
      call('DEL', slots_of(worker))
    end
  end
  return {'ok', unpack(lapsed)}
end
