// threads CASE: a Go program on HIP. It prints the GPU of each allocation, in order.
package main

// #include "gpu.h"
import "C"

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
)

// This keeps main on the process's first thread, and every other goroutine off it.
func init() {
	runtime.LockOSThread()
}

func allocate() {
	fmt.Println(C.gpu_allocate())
}

func inGoroutine(work func()) {
	done := make(chan bool)
	go func() {
		work()
		done <- true
	}()
	<-done
}

// The thread ends with the goroutine, since it is never unlocked.
func workOn(logical C.int) {
	runtime.LockOSThread()
	C.gpu_select(logical)
	allocate()
}

// Does at once what the scheduler may do at any time: continues on another thread.
func migrate() {
	for thread := syscall.Gettid(); thread == syscall.Gettid(); {
		inGoroutine(runtime.LockOSThread)
	}
}

func main() {
	count := C.gpu_count()
	switch os.Args[1] {
	case "no-selection":
		allocate()
		inGoroutine(allocate)
	case "thread-for-each-gpu":
		for logical := C.int(0); logical < count; logical++ {
			inGoroutine(func() { workOn(logical) })
		}
		allocate()
	case "worker-selects":
		inGoroutine(func() { workOn(1) })
		allocate()
	case "main-selects":
		workOn(1)
		inGoroutine(allocate)
	case "goroutine-migrates":
		inGoroutine(func() {
			workOn(1)
			runtime.UnlockOSThread()
			for round := 0; round < 2; round++ {
				migrate()
				allocate()
			}
		})
	default:
		panic(os.Args[1])
	}
}
