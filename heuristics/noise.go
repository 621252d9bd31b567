package heuristics

import (
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/base/parallel"
	"github.com/lento/lento/task"
)

// noise is all that is random at one level. Each part has a stream of its own, so when it is drawn makes no difference.
type noise struct {
	train, test *mat.Dense
	labels      []float64 // c_1, shuffled
}

func (s *signals) draw(level int) noise {
	var parts [2]*mat.Dense
	parallel.Each(len(parts), func(i int) { parts[i] = task.Noisy(s.harmonics, sigmas[level], s.seed, uint64(3*level+i)) })
	labels := mat.Col(nil, c1, s.targets)
	rand.New(rand.NewPCG(s.seed, uint64(3*level+2))).Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
	return noise{train: parts[0], test: parts[1], labels: labels}
}

// drawAhead starts to draw all levels at once, so that the backend never waits between them. The caller must wait for the result.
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
