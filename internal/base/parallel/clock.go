package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// clock adds up the time during which any work is shared.
type clock struct {
	sync.Mutex
	open   int // the loops that are being shared
	since  time.Time
	shared time.Duration
}

var running atomic.Pointer[clock] // nil unless SerialShare is measuring

// Share notes that several threads are at work, until its result is called. [Each] does so itself.
func Share() (end func()) {
	c := running.Load()
	if c == nil {
		return func() {}
	}
	c.change(1)
	return func() { c.change(-1) }
}

func (c *clock) change(by int) {
	c.Lock()
	defer c.Unlock()
	now := time.Now()
	if c.open > 0 {
		c.shared += now.Sub(c.since)
	}
	c.open, c.since = c.open+by, now
}

// SerialShare runs job, which must be all that the process does, and returns the serial share of Amdahl's law: the time
// in which one thread worked alone, over that plus the shared time of all threads. With one thread it is 1.
func SerialShare(job func()) float64 {
	c := new(clock)
	running.Store(c)
	start := time.Now()
	job()
	c.change(0)
	all := time.Since(start)
	running.Store(nil)
	c.Lock()
	defer c.Unlock()
	alone := (all - c.shared).Seconds()
	return alone / (alone + float64(runtime.GOMAXPROCS(0))*c.shared.Seconds())
}
