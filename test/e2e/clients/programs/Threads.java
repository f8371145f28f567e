import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/**
 * Threads LIBRARY CASE: a Java program on HIP. It prints the GPU of each allocation, in order.
 *
 * <p>Java's main thread is not the first thread of its process.
 */
public class Threads {
    static native int count();

    static native void select(int logical);

    static native int allocate();

    static int workOn(int logical) {
        select(logical);
        return allocate();
    }

    static void printFromWorker(Callable<Integer> work) throws Exception {
        var task = new FutureTask<>(work);
        new Thread(task).start();
        System.out.println(task.get());
    }

    public static void main(String[] words) throws Exception {
        System.load(words[0]);
        int count = count();
        switch (words[1]) {
            case "no-selection" -> {
                System.out.println(allocate());
                printFromWorker(Threads::allocate);
            }
            case "thread-for-each-gpu" -> {
                for (int each = 0; each < count; each++) {
                    int logical = each;
                    printFromWorker(() -> workOn(logical));
                }
                System.out.println(allocate());
            }
            case "worker-selects" -> {
                printFromWorker(() -> workOn(1));
                System.out.println(allocate());
            }
            case "main-selects" -> {
                System.out.println(workOn(1));
                printFromWorker(Threads::allocate);
                printFromWorker(Threads::allocate);
            }
            default -> throw new IllegalArgumentException(words[1]);
        }
    }
}
