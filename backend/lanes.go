package backend

import "github.com/lento/lento/internal/base/parallel"

// Divisible is a backend whose threads can each run operations of their own. That is faster than sharing each operation
// among them, where the operations are many and small. Methods use it through [Scope.Lanes].
type Divisible interface {
	// Lane returns a backend of one thread, or nil if there can be none. It shares this backend's memory, so each takes the
	// other's matrices, and it is never closed. Lanes may work at the same time, while this backend does nothing.
	Lane() Backend
	// Fail makes err stick, unless it is nil or an earlier failure has.
	Fail(err error)
}

// Lanes is some scopes on one memory, whose operations may run at the same time.
type Lanes struct {
	Scopes []*Scope
	parent *Scope
}

// Lanes returns n lanes. If n is 1 or the backend is not [Divisible], there is one lane, which is s itself.
func (s *Scope) Lanes(n int) Lanes {
	l := Lanes{parent: s}
	if divisible, ok := s.Backend.(Divisible); ok && n > 1 {
		for lane := divisible.Lane(); lane != nil; lane = divisible.Lane() {
			l.Scopes = append(l.Scopes, NewScope(lane))
			if len(l.Scopes) == n {
				return l
			}
		}
	}
	l.Scopes = []*Scope{s}
	return l
}

// Run calls work for each lane, on the backend's threads, and then joins the lanes.
func (l Lanes) Run(work func(lane int)) {
	if len(l.Scopes) == 1 {
		work(0)
		return
	}
	parallel.EachOn(l.parent.Info().Threads, len(l.Scopes), work)
	l.Join()
}

// Join gives the parent scope what the lanes have made so far, and their failures. No lane may be at work.
func (l Lanes) Join() {
	if len(l.Scopes) == 1 {
		return
	}
	for _, lane := range l.Scopes {
		l.parent.owned, lane.owned = append(l.parent.owned, lane.owned...), nil
		l.parent.Backend.(Divisible).Fail(lane.Sync())
	}
}

func (c *checked) Lane() Backend {
	if divisible, ok := c.raw.(Divisible); ok {
		return &checked{raw: divisible.Lane(), err: c.Sync()}
	}
	return nil
}

func (c *checked) Fail(err error) {
	if c.Sync() == nil {
		c.err = err
	}
}
