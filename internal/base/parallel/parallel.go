// Package parallel shares loops on the host among threads, and measures how long a job has only one thread at work.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each runs the tasks 0 to count-1, which must be independent, on as many threads as there are.
func Each(count int, task func(i int)) { EachOn(runtime.GOMAXPROCS(0), count, task) }

// EachOn is [Each] on at most so many threads.
func EachOn(threads, count int, task func(i int)) {
	threads = min(threads, count)
	if threads <= 1 {
		for i := range count {
			task(i)
		}
		return
	}
	defer Share()()
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			task(i)
		}
	}
	var helpers sync.WaitGroup
	for range threads - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}

// Ranges cuts 0 to n-1 into ranges of the given size, and runs f on each as [Each] does.
func Ranges(n, size int, f func(from, to int)) {
	Each((n+size-1)/size, func(i int) { f(i*size, min(n, (i+1)*size)) })
}
