/*
 * The cost per tick that an encrypted UDP game server pays before any game work.
 *
 * At 30 Hz the server (CPU 0) receives and decrypts one 40-byte packet per
 * client, then encrypts and sends a fixed number of bytes to each. A second
 * process (CPU 1) plays the clients, one loopback socket each.
 *
 * Packet: client id (4) | sequence (4) | payload (at most 1200) | tag (16)
 */
#include <arpa/inet.h>
#include <err.h>
#include <getopt.h>
#include <netinet/udp.h>
#include <sched.h>
#include <sodium.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct header {
    uint32_t client;
    uint32_t sequence;
};

enum {
    TICK_RATE = 30,
    TICK_NS = 1000000000 / TICK_RATE,
    WARMUP_TICKS = 15,
    OVERHEAD = sizeof(struct header) + crypto_aead_chacha20poly1305_ietf_ABYTES,
    INPUT_PACKET = 40,
    MAX_PAYLOAD = 1200,
    MAX_PACKET = MAX_PAYLOAD + OVERHEAD,
    MAX_PACKETS_PER_CLIENT = 32,
    BATCH = 64,
};

enum direction { TO_SERVER, TO_CLIENT };
enum send_mode { SEND_MMSG, SEND_TO, SEND_GSO, SEND_MODES };
static const char *const send_mode_names[SEND_MODES] = {"sendmmsg", "sendto", "gso"};

struct client {
    struct sockaddr_in address;
    uint8_t key[crypto_aead_chacha20poly1305_ietf_KEYBYTES];
    uint32_t next_sequence;
    int socket;
};

struct batch {
    struct mmsghdr messages[BATCH];
    struct iovec vectors[BATCH];
    uint8_t bytes[(BATCH + MAX_PACKETS_PER_CLIENT) * MAX_PACKET];
    int count;
    size_t used;
};

static struct {
    int clients, bytes, seconds;
    enum send_mode send_mode;
    bool encrypt;
} options = {1000, 600, 10, SEND_MMSG, true};

static struct client *clients;

static int64_t now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void sleep_until(int64_t ns) {
    struct timespec due = {ns / 1000000000, ns % 1000000000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

static void pin_to_cpu(int cpu) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0) err(1, "pin to CPU %d", cpu);
}

static int open_loopback_socket(struct sockaddr_in *address) {
    socklen_t size = sizeof *address;
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)address, size) != 0 ||
        getsockname(fd, (struct sockaddr *)address, &size) != 0)
        err(1, "open socket");
    return fd;
}

/* Writes one packet and returns its size. Unencrypted packets keep the same size. */
static size_t seal_packet(uint8_t *packet, uint32_t id, enum direction direction, size_t payload_size) {
    static uint8_t payload[MAX_PAYLOAD];
    struct header header = {id, clients[id].next_sequence++};
    uint32_t nonce[3] = {direction, id, header.sequence};
    memcpy(packet, &header, sizeof header);
    if (options.encrypt)
        crypto_aead_chacha20poly1305_ietf_encrypt(packet + sizeof header, NULL, payload, payload_size, packet,
                                                  sizeof header, NULL, (uint8_t *)nonce, clients[id].key);
    else
        memcpy(packet + sizeof header, payload, payload_size);
    return payload_size + OVERHEAD;
}

/* Returns the payload size, or 0 if the packet is not authentic. */
static size_t open_packet(const uint8_t *packet, size_t size, enum direction direction) {
    uint8_t payload[MAX_PAYLOAD];
    struct header header;
    if (size < OVERHEAD) return 0;
    memcpy(&header, packet, sizeof header);
    if (header.client >= (uint32_t)options.clients) return 0;
    uint32_t nonce[3] = {direction, header.client, header.sequence};
    if (options.encrypt && crypto_aead_chacha20poly1305_ietf_decrypt(payload, NULL, NULL, packet + sizeof header,
                                                                     size - sizeof header, packet, sizeof header,
                                                                     (uint8_t *)nonce, clients[header.client].key) != 0)
        return 0;
    return size - OVERHEAD;
}

static void batch_append(struct batch *batch, struct sockaddr_in *peer, size_t size) {
    struct iovec *vector = &batch->vectors[batch->count];
    *vector = (struct iovec){batch->bytes + batch->used, size};
    batch->messages[batch->count++].msg_hdr =
        (struct msghdr){.msg_name = peer, .msg_namelen = sizeof *peer, .msg_iov = vector, .msg_iovlen = 1};
    batch->used += size;
}

static void batch_send(struct batch *batch, int fd) {
    for (int done = 0, sent; done < batch->count; done += sent) {
        struct msghdr *next = &batch->messages[done].msg_hdr;
        if (options.send_mode == SEND_TO)
            sent =
                sendto(fd, next->msg_iov->iov_base, next->msg_iov->iov_len, 0, next->msg_name, next->msg_namelen) >= 0;
        else
            sent = sendmmsg(fd, batch->messages + done, batch->count - done, 0);
        if (sent <= 0) err(1, "send");
    }
    batch->count = 0;
    batch->used = 0;
}

/* Empties a socket and returns the number of authentic payload bytes it held. */
static size_t drain_socket(int fd, enum direction direction) {
    static struct batch inbox;
    static struct sockaddr_in senders[BATCH];
    while (inbox.count < BATCH) batch_append(&inbox, &senders[inbox.count], MAX_PACKET);

    size_t total = 0;
    int count;
    do {
        count = recvmmsg(fd, inbox.messages, BATCH, MSG_DONTWAIT, NULL);
        for (int i = 0; i < count; i++)
            total += open_packet(inbox.vectors[i].iov_base, inbox.messages[i].msg_len, direction);
    } while (count == BATCH);
    return total;
}

static void send_snapshots(int fd) {
    static struct batch outbox;
    for (int id = 0; id < options.clients; id++) {
        size_t pending = 0;
        for (int left = options.bytes; left > 0; left -= MAX_PAYLOAD) {
            bool last = left <= MAX_PAYLOAD;
            pending += seal_packet(outbox.bytes + outbox.used + pending, id, TO_CLIENT, last ? left : MAX_PAYLOAD);
            if (options.send_mode == SEND_GSO && !last) continue; /* The kernel splits one long message into packets. */
            batch_append(&outbox, &clients[id].address, pending);
            pending = 0;
            if (outbox.count == BATCH || outbox.used >= BATCH * MAX_PACKET) batch_send(&outbox, fd);
        }
    }
    batch_send(&outbox, fd);
}

/*
 * The clients run on a timer, half a tick before the server, and never block on
 * a socket: the server is not charged for waking them. Returns the bytes received.
 */
static size_t run_clients(const struct sockaddr_in *server, int64_t start, int ticks) {
    size_t received = 0;
    for (int tick = 0; tick < ticks; tick++) {
        sleep_until(start + (int64_t)tick * TICK_NS - TICK_NS / 2);
        for (int id = 0; id < options.clients; id++) {
            uint8_t input[INPUT_PACKET] = {0};
            seal_packet(input, id, TO_SERVER, INPUT_PACKET - OVERHEAD);
            if (sendto(clients[id].socket, input, sizeof input, 0, (const struct sockaddr *)server, sizeof *server) < 0)
                err(1, "send input");
            received += drain_socket(clients[id].socket, TO_CLIENT);
        }
    }
    sleep_until(now_ns(CLOCK_MONOTONIC) + 6 * TICK_NS); /* Let the server finish. */
    for (int id = 0; id < options.clients; id++) received += drain_socket(clients[id].socket, TO_CLIENT);
    return received;
}

struct measurement {
    int64_t cpu_ns, system_ns, receive_cpu_ns, wall_ns;
    size_t input_bytes;
};

static int64_t system_ns(void) {
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    return used.ru_stime.tv_sec * INT64_C(1000000000) + used.ru_stime.tv_usec * 1000;
}

static struct measurement run_server(int fd, int64_t start, int ticks) {
    struct measurement result = {.system_ns = -system_ns()};
    int64_t cpu_start = now_ns(CLOCK_PROCESS_CPUTIME_ID), wall_start = now_ns(CLOCK_MONOTONIC);
    for (int tick = 1; tick <= ticks; tick++) {
        int64_t receive_start = now_ns(CLOCK_PROCESS_CPUTIME_ID);
        result.input_bytes += drain_socket(fd, TO_SERVER);
        result.receive_cpu_ns += now_ns(CLOCK_PROCESS_CPUTIME_ID) - receive_start;
        send_snapshots(fd);
        sleep_until(start + (int64_t)tick * TICK_NS);
    }
    result.cpu_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
    result.system_ns += system_ns();
    result.wall_ns = now_ns(CLOCK_MONOTONIC) - wall_start;
    return result;
}

static _Noreturn void usage(void) {
    fputs("usage: floor [--clients C] [--bytes B] [--seconds N] [--send sendmmsg|sendto|gso] [--no-encrypt]\n", stderr);
    exit(2);
}

static int parse_count(const char *text, int limit) {
    char *end;
    long value = strtol(text, &end, 10);
    if (*end != '\0' || value < 1 || value > limit) errx(2, "'%s' is not a number from 1 to %d", text, limit);
    return (int)value;
}

static enum send_mode parse_send_mode(const char *text) {
    for (int mode = 0; mode < SEND_MODES; mode++)
        if (strcmp(text, send_mode_names[mode]) == 0) return mode;
    usage();
}

static void parse_options(int argc, char **argv) {
    static const struct option known[] = {
        {"clients", required_argument, NULL, 'c'}, {"bytes", required_argument, NULL, 'b'},
        {"seconds", required_argument, NULL, 's'}, {"send", required_argument, NULL, 'm'},
        {"no-encrypt", no_argument, NULL, 'n'},    {0},
    };
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        switch (option) {
        case 'c': options.clients = parse_count(optarg, 16000); break;
        case 'b': options.bytes = parse_count(optarg, MAX_PACKETS_PER_CLIENT * MAX_PAYLOAD); break;
        case 's': options.seconds = parse_count(optarg, 600); break;
        case 'm': options.send_mode = parse_send_mode(optarg); break;
        case 'n': options.encrypt = false; break;
        default: usage();
        }
    }
    if (optind != argc) usage();
}

static int open_server_socket(struct sockaddr_in *address) {
    int fd = open_loopback_socket(address), buffer_size = 4 << 20, segment_size = MAX_PACKET;
    if (setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &buffer_size, sizeof buffer_size) != 0) err(1, "SO_RCVBUF");
    if (options.send_mode == SEND_GSO && setsockopt(fd, SOL_UDP, UDP_SEGMENT, &segment_size, sizeof segment_size) != 0)
        err(1, "UDP_SEGMENT");
    return fd;
}

static void create_clients(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    if ((clients = calloc(options.clients, sizeof *clients)) == NULL) err(1, "calloc");
    for (int id = 0; id < options.clients; id++) {
        clients[id].socket = open_loopback_socket(&clients[id].address);
        crypto_aead_chacha20poly1305_ietf_keygen(clients[id].key);
    }
}

int main(int argc, char **argv) {
    parse_options(argc, argv);
    if (sodium_init() < 0) errx(1, "sodium_init failed");
    struct sockaddr_in server_address;
    int server = open_server_socket(&server_address);
    create_clients();
    size_t *delivered = mmap(NULL, sizeof *delivered, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (delivered == MAP_FAILED) err(1, "mmap");

    int ticks = options.seconds * TICK_RATE, status;
    int64_t start = now_ns(CLOCK_MONOTONIC) + 3 * TICK_NS;
    pin_to_cpu(0);
    pid_t child = fork();
    if (child < 0) err(1, "fork");
    if (child == 0) {
        pin_to_cpu(1);
        *delivered = run_clients(&server_address, start, WARMUP_TICKS + ticks);
        return 0;
    }
    sleep_until(start);
    run_server(server, start, WARMUP_TICKS);
    struct measurement result = run_server(server, start + (int64_t)WARMUP_TICKS * TICK_NS, ticks);
    if (waitpid(child, &status, 0) != child || status != 0) errx(1, "the client process failed");

    double inputs_share = (double)result.input_bytes / (INPUT_PACKET - OVERHEAD) / options.clients / ticks;
    double delivered_share = (double)*delivered / options.bytes / options.clients / (WARMUP_TICKS + ticks);
    printf("{\"clients\":%d,\"bytes\":%d,\"send\":\"%s\",\"encrypt\":%s,\"ticks_per_s\":%.2f,"
           "\"cpu_ms_per_tick\":%.3f,\"system_ms_per_tick\":%.3f,\"receive_cpu_ms_per_tick\":%.3f,"
           "\"inputs_per_client_tick\":%.3f,\"delivered_share\":%.3f}\n",
           options.clients, options.bytes, send_mode_names[options.send_mode], options.encrypt ? "true" : "false",
           ticks * 1e9 / result.wall_ns, result.cpu_ns / 1e6 / ticks, result.system_ns / 1e6 / ticks,
           result.receive_cpu_ns / 1e6 / ticks, inputs_share, delivered_share);
    if (inputs_share < 0.98 || delivered_share < 0.98)
        errx(1, "packets were lost or late: check net.core.rmem_max (4 MiB is enough) and the load on CPU 1");
    return 0;
}
