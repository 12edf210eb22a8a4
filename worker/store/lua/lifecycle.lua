-- A job's life.

local function has_ended(id)
  local status = get(id, 'status')
  return status ~= 'queued' and status ~= 'running'
end

local function set_status(id, status)
  local list, before = key('job', get(id, 'owner')), get(id, 'status')
  if before then
    call('ZREM', list .. '/' .. before, id)
    count('jobs:' .. before, -1)
  end
  if status then
    set(id, 'status', status)
    call('ZADD', list .. '/' .. status, get(id, 'order'), id)
    count('jobs:' .. status, 1)
  end
end

-- Each owner has a line, and the owners take turns. Recovered jobs have a line ahead of them all.
local function enqueue(id, recovered)
  local queue, owner = get(id, 'queue'), get(id, 'owner')
  local line = recovered and key('recovered', queue) or key('line', queue, owner)
  if not recovered and call('EXISTS', line) == 0 then call('RPUSH', key('turns', queue), owner) end
  call('ZADD', line, get(id, 'order'), id)
  set(id, 'line', line)
  count('waiting:' .. queue, 1)
end

local function dequeue(id)
  local line, queue, owner = get(id, 'line'), get(id, 'queue'), get(id, 'owner')
  if not line then return end
  call('ZREM', line, id)
  call('HDEL', key('record', id), 'line')
  count('waiting:' .. queue, -1)
  if call('EXISTS', key('line', queue, owner)) == 0 then
    call('LREM', key('turns', queue), 0, owner)
  end
end

-- Without its token an attempt can neither report nor commit.
local function revoke(id)
  call('ZREM', LEASES, id)
  call('HDEL', key('record', id), 'token')
end

local function finish(id, status)
  if has_ended(id) then return end
  dequeue(id)
  revoke(id)
  set_status(id, status)
  charge(get(id, 'owner'), -get(id, 'reserved'))
  count('ended:' .. status, 1)
  set(id, 'finished_at', now, 'reserved', 0)
  if get(id, 'ttl') then call('ZADD', EXPIRIES, now + get(id, 'ttl') * 1000, id) end
  announce('done ' .. id)

  for _, trial in ipairs(words(get(id, 'trials'))) do finish(trial, 'canceled') end
  local sweep = get(id, 'sweep')
  if sweep and not has_ended(sweep) then
    local step = call('HINCRBY', key('record', sweep), 'trials_ended', 1)
    local total = #words(get(sweep, 'trials'))
    set(sweep, 'progress', cjson.encode({'sweep', step, total, cjson.null}))
    announce('step ' .. sweep)
    if step == total then enqueue(sweep, true) end
  end
end

local function fail(id, problem)
  set(id, 'error', problem)
  finish(id, 'failed')
end

-- Takes a job from its process. Only a `lost` attempt counts against the job. It goes ahead of all
-- others, unless it is to take its turn in an `other_queue`.
local function requeue(id, lost, other_queue)
  if lost then count('attempts_lost', 1) end
  if lost and tonumber(get(id, 'attempt')) >= given.max_attempts then
    return fail(id, given.crashed)
  end
  if not lost then call('HINCRBY', key('record', id), 'attempt', -1) end
  revoke(id)
  call('HDEL', key('record', id), 'progress', 'started_at')
  set_status(id, 'queued')
  if other_queue then set(id, 'queue', other_queue) end
  enqueue(id, not other_queue)
  announce('step ' .. id)
end

-- A record and its blob live while its owner lists it or another record holds it.

local function free_if_unheld(id)
  if get(id, 'listed') ~= '0' or call('EXISTS', key('holders', id)) == 1 then return end
  local holds, blob = words(get(id, 'holds')), get(id, 'blob')
  charge(get(id, 'owner'), -get(id, 'bytes'))
  if blob then call('UNLINK', key('blob', blob)) end
  call('UNLINK', key('record', id))
  for _, held in ipairs(holds) do
    call('SREM', key('holders', held), id)
    free_if_unheld(held)
  end
end

local function unlist(id)
  if get(id, 'listed') ~= '1' then return end
  local kind, owner, repeat_key = get(id, 'kind'), get(id, 'owner'), get(id, 'idempotency_key')
  if kind == 'job' then
    finish(id, 'canceled')
    set_status(id, nil)
  end
  if repeat_key then call('HDEL', key('idempotency', owner), repeat_key) end
  call('ZREM', key(kind, owner), id)
  call('ZREM', EXPIRIES, id)
  set(id, 'listed', '0')
  for _, trial in ipairs(words(get(id, 'trials'))) do unlist(trial) end
  free_if_unheld(id)
end

-- Each pool process that has a job has a slot: "<job> <token>", or MARKED_FOR_KILL once it is to be killed.
local MARKED_FOR_KILL = 'doomed'

local function current_job(slot)
  local id, token = unpack(words(slot))
  return token and get(id, 'token') == token and id
end
