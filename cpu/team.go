package cpu

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/lento/lento/cpu/internal/simd"
	"github.com/lento/lento/internal/base/parallel"
)

const (
	// minShared is the least work, in multiply-adds, that repays handing some of it to another thread.
	minShared = 1 << 17
	// streamCost is what one entry of a pass over memory costs, in multiply-adds.
	streamCost = 8
	// rowCost is what it costs to start on a row.
	rowCost = 128
	// linger is how long an idle helper polls for the next job. Waking a sleeping thread takes about as long as many
	// of the jobs do.
	linger = 300 * time.Microsecond
)

// team is the threads of one backend. The caller's goroutine is its first worker; helpers start on demand and end when
// they have been idle for a while.
type team struct {
	workers []*worker
	current atomic.Pointer[job]
	err     error // the first failure
}

// job is tasks in queues of neighbours. A worker empties its own queue first, and then helps with the others.
type job struct {
	run      func(w *worker, task int)
	queues   []queue
	finished atomic.Int64
}

type queue struct {
	next atomic.Int64
	end  int64
	_    [48]byte // so that each has a cache line
}

// worker is one thread and its scratch memory.
type worker struct {
	team    *team
	index   int
	simd    simd.Kernels
	panel   int         // that of simd
	running atomic.Bool // for a helper: whether its goroutine exists
	busy    bool        // whether it is in a shared job, and so cannot share another
	strip   simd.Strip
	factors [2][simd.Width][]float64
	scratch [scratchKinds][]float64
}

type scratchKind int

// Each use that can be live while another is has its own scratch memory.
const (
	scratchLeft scratchKind = iota
	scratchRight
	scratchResult
	scratchTable
	scratchKinds
)

// newTeam returns the first worker of a new team.
func newTeam(threads int, kernels simd.Kernels) *worker {
	t := &team{workers: make([]*worker, threads)}
	for i := range t.workers {
		t.workers[i] = &worker{team: t, index: i, simd: kernels, panel: kernels.Panel(), busy: i > 0}
	}
	return t.workers[0]
}

// space returns n entries of scratch memory, aligned to a cache line and holding anything.
func (w *worker) space(kind scratchKind, n int) []float64 {
	if len(w.scratch[kind]) < n {
		const line = 64
		data := make([]float64, n+line/8)
		w.scratch[kind] = data[-uintptr(unsafe.Pointer(&data[0]))%line/8:]
	}
	return w.scratch[kind][:n]
}

// threads returns how many threads would share work of this many multiply-adds.
func (w *worker) threads(work int) int {
	if w.busy {
		return 1
	}
	return max(1, min(len(w.team.workers), work/(minShared/2)))
}

// share runs the tasks, which are independent and together cost about work multiply-adds. They start in order.
func (w *worker) share(tasks, work int, run func(w *worker, task int)) {
	w.shareIn(1, tasks, work, run)
}

func (w *worker) shareIn(queues, tasks, work int, run func(w *worker, task int)) {
	threads := min(w.threads(work), tasks)
	if threads <= 1 {
		for task := range tasks {
			run(w, task)
		}
		return
	}
	defer parallel.Share()()
	j := &job{run: run, queues: make([]queue, min(queues, threads))}
	for i := range j.queues {
		j.queues[i].next.Store(int64(i * tasks / len(j.queues)))
		j.queues[i].end = int64((i + 1) * tasks / len(j.queues))
	}
	w.team.current.Store(j)
	for _, helper := range w.team.workers[1:threads] {
		if !helper.running.Swap(true) {
			go helper.help()
		}
	}
	w.busy = true
	w.workOn(j)
	w.busy = false
	for j.finished.Load() < int64(tasks) {
		runtime.Gosched()
	}
}

// shareRange splits 0..n into pieces whose bounds are multiples of unit, a few for each thread. A thread gets the same
// part of every range, where it can, and so finds in its own cache what it wrote in the operation before.
func (w *worker) shareRange(n, unit, work int, run func(w *worker, from, to int)) {
	threads := w.threads(work)
	if threads == 1 {
		run(w, 0, n)
		return
	}
	piece := roundUp(divideUp(n, 4*threads), unit)
	w.shareIn(threads, divideUp(n, piece), work, func(w *worker, task int) { run(w, task*piece, min(n, (task+1)*piece)) })
}

// shareBatch gives each thread whole members if that keeps all busy, and otherwise lets them share each member.
func (w *worker) shareBatch(count, work int, run func(w *worker, member int)) {
	if threads := w.threads(work); count%threads != 0 && count < 3*threads {
		for member := range count {
			run(w, member)
		}
		return
	}
	w.shareRange(count, 1, work, func(w *worker, from, to int) {
		for member := from; member < to; member++ {
			run(w, member)
		}
	})
}

// workOn takes tasks until none is left, and reports whether it got any.
func (w *worker) workOn(j *job) (worked bool) {
	for i := range j.queues {
		for q := &j.queues[(w.index+i)%len(j.queues)]; q.next.Load() < q.end; {
			if task := q.next.Add(1) - 1; task < q.end {
				j.run(w, int(task))
				j.finished.Add(1)
				worked = true
			}
		}
	}
	return worked
}

func (w *worker) help() {
	defer w.running.Store(false)
	for idle := time.Now(); time.Since(idle) < linger; runtime.Gosched() {
		if w.workOn(w.team.current.Load()) {
			idle = time.Now()
		}
	}
}

func divideUp(n, d int) int { return (n + d - 1) / d }

func roundUp(n, unit int) int { return divideUp(n, unit) * unit }
