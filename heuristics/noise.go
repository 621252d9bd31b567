package heuristics

import (
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/task"
)

// noise is all that is random at one level. Each part has a stream of its own, so when it is drawn makes no difference.
type noise struct {
	train, test *mat.Dense
	labels      []float64 // c_1, shuffled
}

func (s *signals) draw(level int) (n noise) {
	stream := uint64(3 * level)
	var drawing sync.WaitGroup
	drawing.Go(func() { n.train = task.Noisy(s.harmonics, sigmas[level], s.seed, stream) })
	drawing.Go(func() { n.test = task.Noisy(s.harmonics, sigmas[level], s.seed, stream+1) })
	labels := mat.Col(nil, c1, s.targets)
	rand.New(rand.NewPCG(s.seed, stream+2)).Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
	drawing.Wait()
	n.labels = labels
	return n
}

// drawAhead starts to draw all levels at once, so that a GPU never waits between them. The caller must wait for the result.
func (s *signals) drawAhead() *sync.WaitGroup {
	drawing := new(sync.WaitGroup)
	for level := range s.ahead {
		s.ahead[level] = make(chan noise, 1)
		drawing.Go(func() {
			s.ahead[level] <- s.draw(level)
			close(s.ahead[level])
		})
	}
	return drawing
}

func (s *signals) noiseAt(level int) noise {
	if s.ahead[level] != nil {
		if n, ok := <-s.ahead[level]; ok {
			return n
		}
	}
	return s.draw(level)
}
