package device

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/gpu"
	"github.com/lento/lento/option"
)

// List names GPUs: [All], or their indices with commas between them, such as 0,2.
type List string

// All stands for every GPU that is supported.
const All List = "all"

func (l List) parse() (indices []int, err error) {
	if l == All {
		return nil, nil
	}
	for field := range strings.SplitSeq(string(l), ",") {
		index, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || index < 0 || slices.Contains(indices, index) {
			return nil, option.Invalidf("{devices} takes all, or different numbers from 0 such as 0,2, not %q", string(l))
		}
		indices = append(indices, index)
	}
	return indices, nil
}

// Validate returns an error if the list is wrong for any machine.
func (l List) Validate() error {
	_, err := l.parse()
	return err
}

// Indices returns those of the listed GPUs, at least one, or an error if the machine lacks any of them.
func (l List) Indices() ([]int, error) {
	indices, err := l.parse()
	if err != nil {
		return nil, err
	}
	cards, err := gpu.Devices()
	if err != nil {
		return nil, err
	}
	for _, card := range cards {
		if l == All && card.Supported() {
			indices = append(indices, card.Index)
		}
	}
	if indices == nil {
		return []int{0}, nil // which says why it is not supported when it is opened
	} else if last := slices.Max(indices); last >= len(cards) {
		return nil, fmt.Errorf("there is no device %d: the last one is %d; see 'lento devices'", last, len(cards)-1)
	}
	return indices, nil
}

// OpenGPUs returns a backend on each of these GPUs, or none. The caller closes them. The methods take the first as their
// Backend, and the others as their Extra.
func OpenGPUs(indices ...int) (all []backend.Backend, err error) {
	cards, err := gpu.Devices()
	if err != nil {
		return nil, err
	}
	for _, index := range indices {
		b, err := gpu.Open(index)
		if err != nil {
			if index >= 0 && index < len(cards) {
				err = Explain(err, backend.Info{Kind: backend.GPU, Name: cards[index].Name, Capacity: cards[index].Memory})
			}
			err = fmt.Errorf("device %d: %w", index, err)
			for _, opened := range all {
				err = errors.Join(err, opened.Close())
			}
			return nil, err
		}
		all = append(all, b)
	}
	return all, nil
}
