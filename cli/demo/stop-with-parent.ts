// Loaded into the demo's children, so that none outlives a demo that was killed outright.
process.on('disconnect', () => process.kill(process.pid));
process.channel?.unref();

export {};
