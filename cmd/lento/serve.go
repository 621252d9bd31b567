package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/lento/lento/dataset"
)

// request is the first line that the parent sends.
type request struct {
	// Args is the command line, without the program's name.
	Args []string `json:"args"`
	// Files holds the size of each file that the parent has in its memory, by the name that it has in Args.
	Files map[string]int64 `json:"files"`
}

// event has one of Read, Progress, Result and Error. The last two end the exchange.
type event struct {
	Read     *readEvent      `json:"read,omitempty"`
	Progress *progressEvent  `json:"progress,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	// Messages goes with Result, and holds what the command would have printed to standard error.
	Messages string `json:"messages,omitempty"`
	Error    string `json:"error,omitempty"`
	// NotFound goes with Error, if a file does not exist.
	NotFound bool `json:"not_found,omitempty"`
}

type readEvent struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Size   int    `json:"size"`
}

type progressEvent struct {
	Stage string  `json:"stage"`
	Done  float64 `json:"done"`
}

// parent is the process that started this one.
type parent struct {
	request
	// cancel stops the command once the parent has gone.
	cancel context.CancelFunc

	sending sync.Mutex
	events  io.Writer
	reading sync.Mutex
	answers *bufio.Reader
}

type parentKey struct{}

// parentOf returns nil unless the command runs under serve.
func parentOf(ctx context.Context) *parent {
	p, _ := ctx.Value(parentKey{}).(*parent)
	return p
}

// virtualFiles returns the files of the parent, if there is one.
func virtualFiles(ctx context.Context) dataset.VirtualFiles {
	if p := parentOf(ctx); p != nil {
		return p
	}
	return nil
}

// serve runs one command for a parent process: the Python package, which always has the version of this program.
//
// The parent writes a request to standard input, as a line of JSON. Each event then goes to standard error, as a line of
// JSON too. After an event "read" the parent writes the bytes that it asks for. So the parent's arrays are read in
// blocks, like files, and never copied whole. Standard output is left to the command, as in -o /dev/stdout.
func serve(ctx context.Context, stdin io.Reader, stderr io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := &parent{cancel: cancel, events: stderr, answers: bufio.NewReader(stdin)}
	text, _ := p.answers.ReadBytes('\n') // a line that is cut short is no JSON
	if err := json.Unmarshal(text, &p.request); err != nil {
		return usagef("serve is for the Python package, and takes a request on standard input: %v", err)
	}
	var result, messages bytes.Buffer
	err := execute(context.WithValue(ctx, parentKey{}, p), append([]string{"lento", "--json"}, p.Args...), &result, &messages)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return p.send(event{Error: err.Error(), NotFound: errors.Is(err, fs.ErrNotExist)})
	}
	return p.send(event{Result: result.Bytes(), Messages: messages.String()})
}

func (p *parent) send(e event) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	return json.NewEncoder(p.events).Encode(e)
}

// follow sends the progress at short intervals until it stops. The events also tell whether the parent is still there.
func (p *parent) follow(progress *progress) {
	for {
		select {
		case <-progress.stopping:
			return
		case <-time.After(refresh):
		}
		stage, done := progress.get()
		if !(done >= 0 && done <= 1) {
			done = 0 // JSON has no NaN
		}
		if p.send(event{Progress: &progressEvent{stage, done}}) != nil {
			p.cancel()
			return
		}
	}
}

// File implements [dataset.VirtualFiles].
func (p *parent) File(name string) *io.SectionReader {
	size, exists := p.Files[name]
	if !exists {
		return nil
	}
	return io.NewSectionReader(parentFile{p, name}, 0, size)
}

// parentFile is one of the parent's files. Reads stay within its size.
type parentFile struct {
	*parent
	name string
}

func (f parentFile) ReadAt(dst []byte, offset int64) (n int, err error) {
	f.reading.Lock()
	defer f.reading.Unlock()
	if err = f.send(event{Read: &readEvent{f.name, offset, len(dst)}}); err == nil {
		n, err = io.ReadFull(f.answers, dst)
	}
	if err != nil {
		f.cancel()
		return n, fmt.Errorf("the parent process has gone: %w", err)
	}
	return n, nil
}
