#pragma once

namespace kb {

// The life of a worker process: answers its supervisor's requests until that hangs up.
void serve_requests();

}  // namespace kb
