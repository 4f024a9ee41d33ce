-- A wrk script that sends the requests of the file args[1] round-robin.
-- Each request in the file is a line with its length in bytes, followed by those bytes.
-- If args[2] is a number, the text "explain this" in each request is replaced by a counter that starts after it.
local requests, sent_count, first_number = {}, 0, nil

function init(args)
  local file = assert(io.open(args[1], "rb"))
  for length in function() return file:read("*l") end do
    requests[#requests + 1] = file:read(tonumber(length))
  end
  first_number = tonumber(args[2])
end

function request()
  sent_count = sent_count + 1
  local next_request = requests[sent_count % #requests + 1]
  if not first_number then
    return next_request
  end
  local start_index, end_index = next_request:find("explain this", 1, true)
  local counter = string.format("%012d", first_number + sent_count)
  return next_request:sub(1, start_index - 1) .. counter .. next_request:sub(end_index + 1)
end

function done(summary)
  local errors = summary.errors
  print(string.format('{"request_count":%d,"duration_micros":%d,"status_error_count":%d,"socket_error_count":%d}',
    summary.requests, summary.duration, errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
