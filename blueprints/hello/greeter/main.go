// Command greeter is the web server of the hello blueprint, and its client.
//
//	greeter serve FILE TEXT   answers with TEXT, at the URL that it writes to FILE
//	greeter ask URL           prints the answer
//
// A server ends when its file is gone, so nobody signals a process id that may
// have passed to another process.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == "serve":
		err = serve(args[1], args[2])
	case len(args) == 2 && args[0] == "ask":
		err = ask(args[1])
	default:
		log.Fatal("usage: greeter serve FILE TEXT | greeter ask URL")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func serve(file, text string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	url := "http://" + listener.Addr().String()
	if err := os.WriteFile(file, []byte(url), 0o600); err != nil {
		return err
	}
	go func() {
		log.Fatal(http.Serve(listener,
			http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, text) })))
	}()
	for range time.Tick(50 * time.Millisecond) {
		if current, _ := os.ReadFile(file); string(current) != url {
			break
		}
	}
	return nil
}

func ask(url string) error {
	reply, err := (&http.Client{Timeout: 5 * time.Second}).Get(url)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	_, err = io.Copy(os.Stdout, reply.Body)
	return err
}
