-- Scripts of the API. One that refuses answers with the reason's name, and changes nothing.

function scripts.open()
  -- Not HSETNX, which a full Redis refuses even where it would write nothing.
  if call('HEXISTS', STATE, 'format') == 0 then call('HSET', STATE, 'format', given.format) end
  local format = tonumber(call('HGET', STATE, 'format'))
  if format <= given.format then recount_usage_if_stale() end
  return {'ok', format}
end

function scripts.recall()
  local first = call('HGET', key('idempotency', given.owner), given.idempotency_key)
  if first and get(first, 'fingerprint') ~= given.fingerprint then return {'reused'} end
  return {'ok', first or nil}
end

-- For each queue, how many more jobs wait than Celery has messages for.
local function unannounced()
  local counts = {}
  for i, queue in ipairs(given.queues) do
    counts[i] = tonumber(call('HGET', STATE, 'waiting:' .. queue[1]) or 0) - call('LLEN', queue[2])
  end
  return counts
end

function scripts.unannounced()
  return {'ok', unpack(unannounced())}
end

-- Adds records together: a dataset, a job and its inline data, or a whole sweep.
function scripts.create()
  local owner, blob, repeats = given.owner, given.blob, key('idempotency', given.owner)
  if given.idempotency_key and call('HEXISTS', repeats, given.idempotency_key) == 1 then
    return scripts.recall()
  end
  for _, id in ipairs(given.needs) do
    if not is_visible(id, owner) then return {'not_found', id} end
  end
  if blob and not is_intact(blob) then return {'lost'} end
  local room, share = available(owner)
  -- A check key is handed out, so it must leave its owner some room.
  if given.by_check_key then room = room - share / 2 end
  if given.bytes + uncharged_bytes(blob) > room then return {'full'} end
  local queued = call('ZCARD', key('job', owner) .. '/queued')
  if given.jobs > 0 and queued + given.jobs > given.max_queued then return {'queue_full'} end

  if blob then write_last_chunks(blob) end
  charge(owner, given.bytes)
  if given.n_owners then call('HSET', STATE, 'n_owners', given.n_owners) end
  for _, fields in ipairs(given.records) do
    local id = fields.id
    fields.owner, fields.created_at, fields.order = owner, now, count('order', 1)
    set_all(id, fields)
    for _, held in ipairs(words(fields.holds)) do call('SADD', key('holders', held), id) end
    if fields.listed == '1' then call('ZADD', key(fields.kind, owner), fields.order, id) end
    if fields.kind == 'job' then
      set_status(id, 'queued')
      if not fields.trials then enqueue(id) end
    else
      adopt_blob(id, blob)
      if fields.ttl then call('ZADD', EXPIRIES, now + fields.ttl * 1000, id) end
    end
  end
  local id = given.records[#given.records].id
  if given.idempotency_key then
    call('HSET', repeats, given.idempotency_key, id)
    set(id, 'idempotency_key', given.idempotency_key, 'fingerprint', given.fingerprint)
  end
  return {'ok', id, unpack(unannounced())}
end

-- Answers with whether any of the fields was left out for its length, and then with their values.
function scripts.read()
  local record, answer = key('record', given.id), {'ok', 0}
  if tonumber(get(given.id, 'bytes') or 0) <= given.longest then
    return {'ok', 0, unpack(call('HMGET', record, unpack(given.fields)))}
  end
  for i, field in ipairs(given.fields) do
    local is_long = call('HSTRLEN', record, field) > given.longest
    if is_long then answer[2] = 1 end
    answer[i + 2] = not is_long and call('HGET', record, field)
  end
  return answer
end

-- Looks through a stretch of an index, newest first. Answers with the `before` of the next stretch
-- (0 after the last), and then the id and order of each record that matches.
function scripts.scan()
  local length = next(given.matching) and 1000 or given.wanted
  local newest = given.before and string.format('(%d', given.before) or '+inf'
  local listed = call('ZREVRANGEBYSCORE', given.index, newest, '-inf', 'WITHSCORES', 'LIMIT', 0, length)
  local answer = {'ok', #listed == 2 * length and tonumber(listed[#listed]) or 0}
  for i = 1, #listed, 2 do
    local matches = true
    for field, value in pairs(given.matching) do
      matches = matches and get(listed[i], field) == value
    end
    if matches then answer[#answer + 1] = {listed[i], tonumber(listed[i + 1])} end
  end
  return answer
end

function scripts.cancel()
  finish(given.id, 'canceled')
  return {'ok'}
end

function scripts.delete()
  local doomed, seen, blocking = {}, {}, {'in_use'}
  local function add(id)
    if seen[id] then return end
    seen[id] = true
    doomed[#doomed + 1] = id
    for _, trial in ipairs(words(get(id, 'trials'))) do add(trial) end
  end
  add(given.id)
  local own, i = #doomed, 1
  while doomed[i] do
    for _, holder in ipairs(call('SMEMBERS', key('holders', doomed[i]))) do add(holder) end
    if i > own and get(doomed[i], 'listed') == '1' then blocking[#blocking + 1] = doomed[i] end
    i = i + 1
  end
  if #blocking > 1 and not given.cascade then return blocking end
  for _, id in ipairs(doomed) do unlist(id) end
  return {'ok'}
end
