// Marks for the weft profiler. A name must be a string literal, except in the dynamic forms.
[CCode (cheader_filename = "weft/vala.h")]
namespace Weft {
    // Lasts until the variable goes out of scope. It cannot be copied.
    [CCode (destroy_function = "WEFT_VALA_ZONE_END", copy_function = "weft_zones_cannot_be_copied",
           has_type_id = false)]
    public struct Zone {
        [CCode (cname = "WEFT_VALA_ZONE")]
        public Zone (string name);
        [CCode (cname = "WEFT_VALA_ZONE_DYNAMIC")]
        public Zone.named (string name);
    }

    [CCode (destroy_function = "WEFT_VALA_GPU_ZONE_END", copy_function = "weft_zones_cannot_be_copied",
           has_type_id = false)]
    public struct GpuZone {
        [CCode (cname = "WEFT_VALA_GPU_ZONE")]
        public GpuZone (string name);
    }

    [CCode (cname = "WEFT_RECORDING")]
    public bool recording ();
    [CCode (cname = "WEFT_BEGIN")]
    public void begin (string name);
    [CCode (cname = "WEFT_BEGIN_DYNAMIC")]
    public void begin_dynamic (string name);
    [CCode (cname = "WEFT_END")]
    public void end ();
    [CCode (cname = "WEFT_ZONE_TEXT")] [PrintfFormat]
    public void zone_text (string format, ...);
    [CCode (cname = "WEFT_ZONE_NAME")] [PrintfFormat]
    public void zone_name (string format, ...);
    [CCode (cname = "WEFT_ZONE_VALUE")]
    public void zone_value (int64 value);
    [CCode (cname = "WEFT_ZONE_COLOR")]
    public void zone_color (uint32 rgb);
    [CCode (cname = "WEFT_ZONE_STACK")]
    public void zone_stack ();
    [CCode (cname = "WEFT_FRAME")]
    public void frame (string name);
    [CCode (cname = "WEFT_FRAME_DYNAMIC")]
    public void frame_dynamic (string name);
    [CCode (cname = "WEFT_COUNTER")]
    public void counter (string name, double value);
    [CCode (cname = "WEFT_COUNTER_DYNAMIC")]
    public void counter_dynamic (string name, double value);
    [CCode (cname = "WEFT_MESSAGE")] [PrintfFormat]
    public void message (string format, ...);
    [CCode (cname = "WEFT_THREAD_NAME")]
    public void thread_name (string name);
    [CCode (cname = "WEFT_ALLOC")]
    public void alloc (string pool, void* block, size_t size);
    [CCode (cname = "WEFT_FREE")]
    public void free (string pool, void* block);
    [CCode (cname = "WEFT_FREE_ALL")]
    public void free_all (string pool);
    [CCode (cname = "WEFT_SPAN_BEGIN")]
    public void span_begin (string name, uint64 id);
    [CCode (cname = "WEFT_SPAN_END")]
    public void span_end (string name, uint64 id);
    [CCode (cname = "WEFT_FLOW_BEGIN")]
    public void flow_begin (string name, uint64 id);
    [CCode (cname = "WEFT_FLOW_STEP")]
    public void flow_step (string name, uint64 id);
    [CCode (cname = "WEFT_FLOW_END")]
    public void flow_end (string name, uint64 id);
}
