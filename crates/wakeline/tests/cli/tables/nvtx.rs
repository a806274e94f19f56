//! The reports of NVTX ranges on the host.

use super::support::*;

fn both_styles(e: &mut Export) {
    three_and_one([true, false], |span, is_pushed| {
        if is_pushed {
            e.range(span, "step")
        } else {
            e.start_end_range(span, "step")
        };
    });
    e.mark(5, "not a range");
}

#[test]
fn nvtx_sum_keeps_the_styles_apart() {
    stats("nvtx_sum", both_styles)
        .has_header("H,Instances,S,Style,Range")
        .has_rows(&[format!("{THREE},PushPop,:step"), format!("{ONE},StartEnd,:step")]);
}

#[test]
fn each_style_has_its_own_summary() {
    stats("nvtx_pushpop_sum", both_styles)
        .has_header("H,Instances,S,Range")
        .has_rows(&["100.0,90,3,30.0,20.0,10,60,26.5,:step"]);
    stats("nvtx_startend_sum", both_styles)
        .has_header("H,Instances,S,Range")
        .has_rows(&["100.0,10,1,10.0,10.0,10,10,0.0,:step"]);
}

#[test]
fn names_have_their_domain_which_belongs_to_a_process() {
    let table = stats("nvtx_sum", |e| {
        e.domain(1, "io").range(0..50, "load").with("domainId", 1);
        e.range(0..20, "load").registered_range(30..40, "load");
        e.range(50..55, "load").with("domainId", 2);
        e.on_thread(200, 200).domain(1, "net").range(0..9, "load").with("domainId", 1);
    });
    let expected = ["50,1,io:load", "35,3,:load", "9,1,net:load"];
    assert_eq!(table.pick("Total Time,Instances,Range"), expected);
}

#[test]
fn nvtx_pushpop_trace_gives_the_tree() {
    let table = stats("nvtx_pushpop_trace", |e| {
        e.range(60..90, "backward").range(20..30, "gemm").range(100..120, "step");
        e.range(10..50, "forward").range(0..100, "step").start_end_range(0..500, "epoch");
    });
    table.has_header(
        "Start (ns),End (ns),Duration (ns),DurChild (ns),DurNonChild (ns),Name,PID,TID,Lvl,\
         NumChild,RangeId,ParentId,RangeStack,NameTree",
    );
    let [step, forward, gemm, backward, next] = &table.pick("RangeId")[..] else {
        panic!("{table:?}")
    };
    table.has_rows(&[
        format!("0,100,100,70,30,:step,100,100,0,2,{step},,:{step},:step"),
        format!(
            "10,50,40,10,30,:forward,100,100,1,1,{forward},{step},:{step}:{forward},--:forward"
        ),
        format!(
            "20,30,10,0,10,:gemm,100,100,2,0,{gemm},{forward},:{step}:{forward}:{gemm},----:gemm"
        ),
        format!(
            "60,90,30,0,30,:backward,100,100,1,0,{backward},{step},:{step}:{backward},--:backward"
        ),
        format!("100,120,20,0,20,:step,100,100,0,0,{next},,:{next},:step"),
    ]);
}

#[test]
fn a_parent_has_the_same_thread_and_domain() {
    let table = stats("nvtx_pushpop_trace", |e| {
        e.domain(1, "lib").range(0..100, "outer").range(10..90, "call").with("domainId", 1);
        e.range(20..30, "inner").on_thread(100, 101).range(40..50, "elsewhere");
    });
    let expected = [":outer,0,1,10", "lib:call,0,0,0", ":inner,1,0,0", ":elsewhere,0,0,0"];
    assert_eq!(table.pick("Name,Lvl,NumChild,DurChild"), expected);
}
