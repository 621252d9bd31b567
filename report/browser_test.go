//go:build unix

package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/experiment"
	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/internal/test/testenv"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/sfa/monitor"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/sqfa/baseline"
)

// browser talks to one tab of Chromium through its DevTools pipes.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	calls   int
	events  []message
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func startBrowser(t *testing.T) *browser {
	programs := []string{"chromium", "chromium-browser", "google-chrome"}
	i := slices.IndexFunc(programs, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if i < 0 {
		testenv.Skip(t, "Chromium is not installed")
	}
	profile := must(os.MkdirTemp("", "lento-browser")) // not t.TempDir, which fails if a child process still writes to it
	cmd := exec.Command(programs[i], "--headless", "--disable-gpu", "--disable-dev-shm-usage",
		"--remote-debugging-pipe",
		"--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+profile)
	if os.Geteuid() == 0 { // Chromium refuses to start as root otherwise
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	commands, to, errTo := os.Pipe()
	from, answers, errFrom := os.Pipe()
	cmd.ExtraFiles = []*os.File{commands, answers}
	if err := cmd.Start(); err != nil || errTo != nil || errFrom != nil {
		t.Fatal(err, errTo, errFrom)
	}
	_, _, _ = commands.Close(), answers.Close(), from.SetReadDeadline(time.Now().Add(5*time.Minute))
	t.Cleanup(func() {
		_ = to.Close() // at which it quits
		stuck := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
		_, _, _, _ = cmd.Wait(), stuck.Stop(), from.Close(), os.RemoveAll(profile)
	})
	b := &browser{t: t, to: to, from: bufio.NewReader(from)}
	var ids struct{ TargetID, SessionID string }
	b.call("Target.createTarget", map[string]any{"url": "about:blank"}, &ids)
	b.call("Target.attachToTarget", map[string]any{"targetId": ids.TargetID, "flatten": true}, &ids)
	b.session = ids.SessionID
	for _, domain := range []string{"Page", "Network", "Log", "Runtime"} {
		b.call(domain+".enable", map[string]any{}, new(any))
	}
	return b
}

func (b *browser) read() (m message) {
	text, err := b.from.ReadBytes(0)
	if err == nil {
		err = json.Unmarshal(text[:len(text)-1], &m)
	}
	if err != nil {
		b.t.Fatal("Chromium: ", err)
	}
	b.events = append(b.events, m)
	return m
}

func (b *browser) call(method string, params map[string]any, result any) {
	b.calls++
	request := map[string]any{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	must(b.to.Write(append(must(json.Marshal(request)), 0)))
	m := b.read()
	for m.ID != b.calls {
		m = b.read()
	}
	if m.Error != nil || json.Unmarshal(m.Result, result) != nil {
		b.t.Fatalf("%s: %s", method, m.Error)
	}
}

// rendered is what the browser makes of a page.
type rendered struct {
	Figures int
	// Faults lists console messages, requests, foreign elements, empty figures, broken pictures and text that is cut off.
	Faults []string
	// Texts holds the text of the figures, and Cells that of the tables.
	Texts, Cells []string
}

const inspection = `(async () => {
	const all = (selector, root = document) => [...root.querySelectorAll(selector)]
	const faults = all('script, img, iframe, svg svg').map(e => 'the element ' + e.outerHTML)
	for (const svg of all('figure svg')) {
		const frame = svg.getBoundingClientRect()
		if (frame.width < 100 || frame.height < 40) faults.push('no size: ' + svg.ariaLabel)
		for (const text of all('text', svg)) {
			const b = text.getBoundingClientRect()
			if (!b.width || b.left < frame.left || b.right > frame.right || b.top < frame.top || b.bottom > frame.bottom)
				faults.push('cut off: ' + text.textContent)
		}
		for (const image of all('image', svg)) await image.decode().catch(() => faults.push('a broken picture: ' + svg.ariaLabel))
	}
	const texts = selector => all(selector).map(e => e.textContent.trim())
	return {figures: all('figure svg').length, faults, texts: texts('svg text'), cells: texts('td')}
})()`

func (b *browser) open(path string) rendered {
	b.events = nil
	b.call("Page.navigate", map[string]any{"url": "file://" + path}, new(any))
	for !slices.ContainsFunc(b.events, func(m message) bool { return m.Method == "Page.loadEventFired" }) {
		b.read()
	}
	var answer struct{ Result struct{ Value rendered } }
	b.call("Runtime.evaluate", map[string]any{"expression": inspection, "returnByValue": true, "awaitPromise": true}, &answer)
	page := answer.Result.Value
	for _, m := range b.events {
		var p struct{ Request struct{ URL string } }
		_ = json.Unmarshal(m.Params, &p)
		own := strings.HasSuffix(p.Request.URL, filepath.Base(path)) || strings.HasPrefix(p.Request.URL, "data:")
		if m.Method == "Network.requestWillBeSent" && !own ||
			slices.Contains([]string{"Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled"}, m.Method) {
			page.Faults = append(page.Faults, fmt.Sprintf("%s %s", m.Method, m.Params))
		}
	}
	return page
}

func TestPagesInABrowser(t *testing.T) {
	b, ctx := startBrowser(t), t.Context()
	names := []string{"<script>f()</script>", `"'></text><img src=x>`, "温度 &amp; θ", "%s давление"}
	layout := &dataset.Layout{Width: 4, Names: names, Table: true}
	classes, rows := labelled(30, 4, names...), dataset.FromMatrices(wandering(300, 4))

	filters := must(sqfa.Fit(ctx, classes, sqfa.Options{Filters: 2, Restarts: new(0)}))
	slow := must(sfa.Fit(ctx, rows, sfa.Options{Expansion: must(expansion.Parse("qexp")), Features: 2, TICA: new(sfa.TICA)}))
	watch := must(monitor.Fit(ctx, rows, monitor.Options{}))
	filters.Data, slow.Data, watch.Data, filters.Warnings = layout, layout, layout, names
	frames := dataset.FromMatrices(wandering(200, 16))
	network := must(hierarchy.Fit(ctx, frames, hierarchy.Options{
		Shape: hierarchy.Shape{Height: 4, Width: 4, Channels: 1}, Network: hierarchy.Network{{Field: []int{2}, PCA: 2}, {Outputs: 2}},
	}))
	compared := must(experiment.Compare(ctx, classes,
		experiment.CompareOptions{Folds: 2, Methods: []baseline.Method{baseline.PCA, baseline.LDA}}))
	undefined := heuristics.Result{P: [7]float64{math.NaN()}, Ov: math.NaN(), Oamp: math.Inf(1)}
	exploded := experiment.PositionResult{Measures: experiment.Measures{DeltaTest: math.Inf(1), RMSE: math.NaN()}}

	named := []*Page{
		must(SQFA(ctx, filters, Options{Data: classes})), must(SFA(ctx, slow, Options{Data: rows})),
		must(Monitor(ctx, watch, Options{Data: classes, Onset: 50})), must(Comparison(compared, layout, Picture{})),
	}
	for i, p := range append(named, must(Network(ctx, network, Options{Data: frames})),
		TableII([]heuristics.Result{{Oamp: 1}, undefined}), Position([]experiment.PositionResult{exploded})) {
		path := filepath.Join(t.TempDir(), "page.html")
		if err := os.WriteFile(path, []byte(htmlOf(t, p)), 0o600); err != nil {
			t.Fatal(err)
		}
		page := b.open(path)
		if page.Figures != len(p.Figures) || page.Figures == 0 || len(page.Faults) > 0 {
			t.Errorf("%s: %d of %d figures, and the faults %q", p.Title, page.Figures, len(p.Figures), page.Faults)
		}
		for _, name := range names {
			if i < len(named) && (!slices.Contains(page.Texts, name) || p.Tables != nil && !slices.Contains(page.Cells, name)) {
				t.Errorf("%s: %q is not text in the figures and the tables", p.Title, name)
			}
		}
	}
}
