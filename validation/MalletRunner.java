// Calls MALLET on word indices for peers.py, timing the work alone: no import, log or file output.
// The first argument names the job; the second is a folder of big-endian arrays.

import cc.mallet.topics.MarginalProbEstimator;
import cc.mallet.topics.ParallelTopicModel;
import cc.mallet.types.*;
import cc.mallet.util.Randoms;
import java.io.*;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.Arrays;
import java.util.logging.Level;

public class MalletRunner {
    static Path folder;

    public static void main(String[] args) throws Exception {
        folder = Path.of(args[1]);
        double[] settings = Arrays.stream(args, 2, args.length).mapToDouble(Double::parseDouble).toArray();
        try (var out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(folder.resolve("result"))))) {
            if (args[0].equals("train")) train(settings, out);
            else evaluate(settings, out);
        }
    }

    static ByteBuffer read(String name) throws IOException {
        return ByteBuffer.wrap(Files.readAllBytes(folder.resolve(name)));
    }

    static InstanceList documents(int nWords) throws IOException {
        var alphabet = new Alphabet();
        for (int w = 0; w < nWords; w++) alphabet.lookupIndex("w" + w);
        var documents = new InstanceList(alphabet, null);
        var words = read("words").asIntBuffer();
        for (var lengths = read("lengths"); lengths.hasRemaining(); ) {
            int[] tokens = new int[lengths.getInt()];
            words.get(tokens);
            documents.add(new Instance(new FeatureSequence(alphabet, tokens), null, null, null));
        }
        return documents;
    }

    // Settings: V, K, alpha, beta, optimise interval, warm-up, sweeps, seed, threads.
    // Writes seconds, beta, alpha, and the words x topics counts.
    static void train(double[] s, DataOutputStream out) throws IOException {
        int nTopics = (int) s[1];
        ParallelTopicModel.logger.setLevel(Level.OFF);
        var model = new ParallelTopicModel(nTopics, s[2] * nTopics, s[3]);
        model.setRandomSeed((int) s[7]);
        model.setNumThreads((int) s[8]);
        model.setOptimizeInterval((int) s[4]);
        model.setBurninPeriod((int) s[4]);
        model.saveSampleInterval = (int) Math.max(s[4], 1);
        model.setTopicDisplay(0, 0);
        model.printLogLikelihood = false;
        model.addInstances(documents((int) s[0]));
        model.setNumIterations((int) s[5]);
        model.estimate();
        model.setRandomSeed((int) s[7] + 1); // each estimate() starts its stream afresh
        model.setNumIterations((int) s[6]);
        long start = System.nanoTime();
        model.estimate();
        out.writeDouble((System.nanoTime() - start) / 1e9);
        out.writeDouble(model.beta);
        for (double alpha : model.alpha) out.writeDouble(alpha);
        for (int[] packed : model.typeTopicCounts) {
            int[] counts = new int[nTopics];
            for (int entry : packed) counts[entry & model.topicMask] += entry >> model.topicBits;
            for (int count : counts) out.writeDouble(count);
        }
    }

    // Settings: V, K, beta, particles, resample, repeats, seed.
    // Writes the processor seconds and the total log-likelihood of each repeat.
    static void evaluate(double[] s, DataOutputStream out) throws IOException {
        int nWords = (int) s[0], nTopics = (int) s[1];
        double[] alpha = new double[nTopics];
        read("alpha").asDoubleBuffer().get(alpha);
        int bits = new ParallelTopicModel(nTopics).topicBits;
        int[] totals = new int[nTopics];
        int[][] packed = new int[nWords][];
        var counts = read("counts").asIntBuffer();
        for (int w = 0; w < nWords; w++) {
            int[] row = new int[nTopics];
            counts.get(row);
            for (int k = 0; k < nTopics; k++) {
                totals[k] += row[k];
                row[k] = row[k] == 0 ? 0 : (row[k] << bits) + k;
            }
            packed[w] = Arrays.stream(row).map(x -> -x).sorted().map(x -> -x).toArray();
        }
        var evaluator = new MarginalProbEstimator(nTopics, alpha, Arrays.stream(alpha).sum(), s[2], packed, totals) {
            { random = new Randoms((int) s[6]); }
        };
        var documents = documents(nWords);
        var clock = ManagementFactory.getThreadMXBean();
        for (int repeat = 0; repeat < s[5]; repeat++) {
            long start = clock.getCurrentThreadCpuTime();
            double total = evaluator.evaluateLeftToRight(documents, (int) s[3], s[4] > 0, null);
            out.writeDouble((clock.getCurrentThreadCpuTime() - start) / 1e9);
            out.writeDouble(total);
        }
    }
}
