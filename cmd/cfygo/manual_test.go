package cfygo

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	// varying matches what differs between two runs: times, ids of executions, digests and the random ends of ids.
	varying = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ][\d:.]+Z?|[0-9a-f-]{32,36}|(page|folder)_\w{6}\b|demo-[0-9a-f]{8}`)
)

// tutorialStep is a command of the tutorial, with the output that the page shows for it.
type tutorialStep struct{ command, shown string }

// tutorialSteps reads the page. An sh block is one step that prints nothing. In a console block, "$ " begins a step.
func tutorialSteps(page string) (steps []tutorialStep) {
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		switch block[1] {
		case "sh":
			steps = append(steps, tutorialStep{command: block[2]})
		case "console":
			for _, text := range strings.Split("\n"+block[2], "\n$ ")[1:] {
				command, shown, _ := strings.Cut(text, "\n")
				steps = append(steps, tutorialStep{command, shown})
			}
		}
	}
	return steps
}

// shell is one sh process that takes commands in turn, as at a terminal.
type shell struct {
	in  io.Writer
	out *bufio.Reader
}

func startShell(t *testing.T, home string, env ...string) shell {
	sh := exec.Command("sh")
	sh.Dir = home
	sh.Env = slices.Concat(env, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir()})
	sh.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	in, err := sh.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := sh.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := sh.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-sh.Process.Pid, syscall.SIGKILL) // with a daemon that a failure has left
		_ = sh.Wait()
	})
	return shell{in, bufio.NewReader(out)}
}

func (s shell) run(t *testing.T, command string) (output string, succeeded bool) {
	if _, err := fmt.Fprintf(s.in, "{ %s\n} </dev/null 2>&1\nprintf '\\0%%s\\n' $?\n", command); err != nil {
		t.Fatal(err)
	}
	output, err := s.out.ReadString(0)
	if err != nil {
		t.Fatalf("the shell has ended at %s: %s", command, output)
	}
	status, err := s.out.ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSuffix(output, "\x00"), status == "0\n"
}

func TestTheManualsTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	steps := tutorialSteps(string(page))
	if len(steps) == 0 {
		t.Fatal("the tutorial has no commands")
	}
	home := t.TempDir()
	// The daemon's usual port may be taken.
	config := filepath.Join(home, "config.yaml")
	if err := os.WriteFile(config, []byte("listen: 127.0.0.1:0\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	sh := startShell(t, home, "CFY_GO_CONFIG="+config)
	steady := func(text string) string {
		text = strings.ReplaceAll(strings.TrimSpace(text), home, "/home/you")
		return varying.ReplaceAllString(text, "<${1}>")
	}
	for _, step := range steps {
		output, succeeded := sh.run(t, step.command)
		if steady(output) != steady(step.shown) {
			t.Fatalf("$ %s\nprinted:\n%s\nbut the tutorial shows:\n%s", step.command, output, step.shown)
		}
		if showsError := strings.Contains(step.shown, "error: "); succeeded == showsError {
			t.Fatalf("$ %s\nsucceeded: %t, but the tutorial shows:\n%s", step.command, succeeded, step.shown)
		}
		if strings.HasSuffix(step.command, "&") {
			awaitFile(t, filepath.Join(home, ".local", "share", "cfy-go", "daemon.url"))
		}
	}
}

func awaitFile(t *testing.T, path string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			return
		}
	}
	t.Fatalf("%s has not appeared", path)
}

var (
	markdownLink    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor     = regexp.MustCompile(`[^\w -]`)
)

func proseOf(t *testing.T, path string) string {
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(page), "")
}

func hasAnchor(prose, anchor string) bool {
	for _, heading := range markdownHeading.FindAllStringSubmatch(prose, -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestTheManualsLinks(t *testing.T) {
	for _, pattern := range []string{"../../*.md", "../../docs/*.md", "../../docs/*/*.md"} {
		pages, err := filepath.Glob(pattern)
		if err != nil || len(pages) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, page := range pages {
			for _, link := range markdownLink.FindAllStringSubmatch(proseOf(t, page), -1) {
				target, anchor := page, link[2]
				if link[1] != "" {
					target = filepath.Join(filepath.Dir(page), link[1])
				}
				if _, err := os.Stat(target); err != nil {
					t.Errorf("%s links to %s, which is not there", page, link[1])
				} else if anchor != "" && !hasAnchor(proseOf(t, target), anchor) {
					t.Errorf("%s links to %s#%s, which is no heading", page, link[1], anchor)
				}
			}
		}
	}
}

// functionLink matches a link to a Go file whose text is a function, or a method with its type.
var functionLink = regexp.MustCompile("\\[`(?:(\\w+)\\.)?(\\w+)`\\]\\(([^)]*\\.go)\\)")

func TestTheManualsTourNamesRealFunctions(t *testing.T) {
	links := functionLink.FindAllStringSubmatch(proseOf(t, "../../docs/tour.md"), -1)
	if len(links) == 0 {
		t.Fatal("the tour names no function")
	}
	for _, link := range links {
		receiver, name, file := link[1], link[2], link[3]
		source, err := os.ReadFile(filepath.Join("../../docs", file))
		if err != nil {
			t.Fatal(err)
		}
		if !regexp.MustCompile(`(?m)^func (\(.*` + receiver + `\) )?` + name + `\(`).Match(source) {
			t.Errorf("the tour has %s, but that file does not declare it", link[0])
		}
	}
}
