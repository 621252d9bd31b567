package dataset

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/dataset/internal/text"
	"github.com/lento/lento/option"
)

// follow returns the live table in feed. If it holds something else than text, it returns nil and leaves it unread.
func (s *Set) follow(ctx context.Context, f *file, feed *store.Feed) (table.Table, error) {
	defer feed.Watch(ctx)()
	var head []byte
	for err := error(nil); err == nil && len(head) < headBytes && !bytes.ContainsAny(head, "\r\n"); {
		if head, err = feed.Peek(max(len(head)+1, feed.Buffered())); err != nil && !errors.Is(err, io.EOF) {
			return nil, store.Explain(err)
		}
	}
	head, _ = feed.Peek(feed.Buffered())
	// A MAT-file begins with a line of text, but has a zero byte before its first numbers, as the other formats do.
	if len(head) == 0 || bytes.IndexByte(head, 0) >= 0 || !text.IsLive(head) {
		return nil, nil
	}
	like := s.opt.Like
	expected := text.Expected{Width: like.Width, Selected: like.Selected(), Names: like.Names}
	t, err := text.Follow(ctx, f.name, feed, s.textOptions(f), expected)
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (p *part) isLive() bool {
	_, live := p.table.(*text.Live)
	return live
}

// Live reports whether any of the data is read as it arrives: see [Options.Live].
func (s *Set) Live() bool { return slices.ContainsFunc(s.parts, (*part).isLive) }

// refuse returns an error about row i of b, whose message continues the row's place. In a live stream it makes the row
// a missing one with that fault instead.
func (sc *scanner) refuse(b *batch, i int, format string, args ...any) error {
	err := option.Errorf("%s"+format, append([]any{sc.place(b, i)}, args...)...)
	if !sc.part.isLive() {
		return err
	}
	b.Faults[i] = err
	sc.states[i] |= lacking
	return nil
}

// learnSampling takes the usual step of a live stream from its times so far: after each of the first, then ever more rarely.
func (sc *scanner) learnSampling(time string) {
	const each = 16
	if _, ok := new(sampling).advance(time); !ok || len(sc.early) == stepRows {
		return
	}
	sc.early = append(sc.early, time)
	if n := len(sc.early); n <= each || n&(n-1) == 0 {
		last := sc.sampling.lastText
		sc.sampling = usualSampling(sc.early)
		if last != "" {
			sc.sampling.advance(last)
		}
	}
}
