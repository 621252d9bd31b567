package main

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

const (
	// patience is how long work runs before it gets a bar, so that short commands do not flicker.
	patience = 400 * time.Millisecond
	refresh  = 100 * time.Millisecond
	ticks    = 1000
)

// progress shows a bar on a terminal while work lasts. Elsewhere it shows nothing.
type progress struct {
	mu       sync.Mutex
	stage    string
	done     float64
	stopping chan struct{}
	shown    sync.WaitGroup
}

func startProgress(w io.Writer, quiet bool) *progress {
	p := &progress{stage: "working", stopping: make(chan struct{})}
	if file, ok := w.(*os.File); ok && !quiet && term.IsTerminal(int(file.Fd())) {
		p.shown.Go(func() { p.show(file) })
	}
	return p
}

// set says which share of which stage is done.
func (p *progress) set(stage string, done float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stage, p.done = stage, done
}

func (p *progress) get() (stage string, done float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stage, p.done
}

// stop removes the bar.
func (p *progress) stop() {
	close(p.stopping)
	p.shown.Wait()
}

func (p *progress) show(w io.Writer) {
	start := time.Now()
	select {
	case <-p.stopping:
		return
	case <-time.After(patience):
	}
	bars := mpb.New(mpb.WithOutput(w), mpb.WithWidth(40), mpb.WithRefreshRate(refresh))
	bar := bars.AddBar(ticks,
		mpb.PrependDecorators(decor.Any(func(decor.Statistics) string {
			stage, _ := p.get()
			return stage
		})),
		mpb.AppendDecorators(decor.Percentage(decor.WC{W: 4}), decor.NewElapsed(decor.ET_STYLE_GO, start, decor.WC{W: 6})))
	defer bars.Wait()
	defer bar.Abort(true)
	for {
		_, done := p.get()
		bar.SetCurrent(min(ticks-1, int64(done*ticks))) // a full bar would end, and another stage may follow
		select {
		case <-p.stopping:
			return
		case <-time.After(refresh):
		}
	}
}
