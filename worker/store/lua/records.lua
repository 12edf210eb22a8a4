-- Scripts of the API. One that refuses answers with the reason's name, and changes nothing.

function scripts.open()
  -- Not HSETNX, which a full Redis refuses even where it would write nothing.
  if call('HEXISTS', STATE, 'format') == 0 then call('HSET', STATE, 'format', given.format) end
  return {'ok', call('HGET', STATE, 'format')}
end

-- Follows each write of a staged blob's chunks, in one transaction with it.
function scripts.stage()
  local function refuse(reason)
    call('UNLINK', key('blob', given.blob))
    return {reason}
  end
  if given.first then
    local unreserved = given.bytes - given.reserved
    if unreserved > 0 and not has_room(unreserved) then return refuse('full') end
    count('bytes', given.bytes)
    call('HSET', key('blob', given.blob), 'bytes', given.bytes)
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

function scripts.recall()
  local first = call('HGET', key('idempotency', given.owner), given.idempotency_key)
  if first and get(first, 'fingerprint') ~= given.fingerprint then return {'reused'} end
  return {'ok', first or nil}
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
  if not has_room(given.bytes + (blob and not blob.staged and blob.bytes or 0)) then
    return {'full'}
  end
  local queued = call('ZCARD', key('job', owner) .. '/queued')
  if given.jobs > 0 and queued + given.jobs > given.max_queued then return {'queue_full'} end

  count('bytes', given.bytes)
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
  return {'ok', id}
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
